import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../lib/cli.js'
import { freePort } from '../lib/ports.js'
import type { Shell } from './shell.js'

const SECOND_TERMINAL = 'npm run dev'

/** In the page's samples of output, `...` stands for anything. */
function patternOf(sample: string): RegExp {
  const parts = sample.split('...').map((part) => part.trim().replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'))
  return new RegExp(parts.filter(Boolean).join('[^]*?'))
}

function applyDiff(text: string, lines: string[]): string {
  const without = (mark: string): string =>
    lines.flatMap((line) => (line.startsWith(mark) ? [] : [line.slice(1)])).join('\n')
  assert.ok(text.includes(without('+')), `The file no longer has:\n${without('+')}`)
  return text.replace(without('+'), () => without('-'))
}

/**
 * Does what a page of the manual says. An `sh` block is run, and a `text` block must be printed after the step before it.
 * A `yaml` block is a new file and a `diff` block an edit, of the file that its first line names.
 */
export async function followPage(name: string, shell: Shell, onNewProject?: () => void): Promise<void> {
  const [port, apiPort] = [await freePort(), await freePort()]
  const written = readFileSync(join(ROOT, 'docs', name), 'utf8')
  const page = written.replaceAll(':3000/', `:${port}/`).replaceAll(':4000', `:${apiPort}`)
  const blocks = [...page.matchAll(/^```(\w+)\n(.*?)\n```$/gms)]
  assert.ok(blocks.length > 0, `${name} has no commands.`)
  await shell.run(`export PORT=${port}`)

  let stepBeganAt = 0
  for (const [, language, body = ''] of blocks) {
    if (language === 'text') {
      await shell.waitFor(patternOf(body), stepBeganAt)
      continue
    }
    stepBeganAt = shell.output.length
    if (language === 'sh') {
      await shell.run(body === SECOND_TERMINAL ? `${body} &` : body)
      if (body.includes('lintel init')) onNewProject?.()
      continue
    }
    const [heading = '', ...lines] = body.split('\n')
    const folder = /^folder: (.*)$/m.exec(await shell.run('echo "folder: $PWD"'))?.[1] as string
    const path = join(folder, heading.replace(/^# /, ''))
    writeFileSync(path, language === 'diff' ? applyDiff(readFileSync(path, 'utf8'), lines) : `${body}\n`)
  }
}
