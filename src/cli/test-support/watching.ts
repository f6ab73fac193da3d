import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { createInterface } from 'node:readline'
import { LINTEL, ROOT } from '../../../scripts/lib/cli.js'

/** A user's project that outlives one test. */
export function scratchProject(files: Record<string, string>) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'lintel-project-')))
  for (const [name, text] of Object.entries({ 'package.json': '{ "type": "module" }', ...files })) {
    mkdirSync(dirname(join(root, name)), { recursive: true })
    writeFileSync(join(root, name), text)
  }
  mkdirSync(join(root, 'node_modules'))
  symlinkSync(ROOT, join(root, 'node_modules/lintel'), 'junction')
  return { root, remove: () => rmSync(root, { recursive: true, force: true }) }
}

export function startWatching(cwd: string, env: object, args: string[]) {
  const child = spawn(process.execPath, [...LINTEL, 'serve', '--watch', '--json', ...args], {
    cwd,
    env: { ...process.env, PORT: '0', HOST: '127.0.0.1', LINTEL_LOG_LEVEL: 'error', ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  const exited = once(child, 'exit')
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
  return {
    /** The next printed event that matches. Those before it are dropped. */
    async next(matches) {
      for (let line = await lines.next(); !line.done; line = await lines.next()) {
        const event = JSON.parse(line.value)
        if (event.level) console.error(line.value)
        else if (matches(event)) return event
      }
      throw new Error('The server ended.')
    },
    async stop() {
      child.kill()
      return (await exited)[0]
    },
  }
}
