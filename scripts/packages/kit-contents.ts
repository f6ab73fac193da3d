import assert from 'node:assert/strict'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { ROOT } from '../lib/cli.js'

const MANUAL = ['kit', 'checks', 'scenarios', 'fixtures', 'load', 'ci', 'compatibility']
const OF_EACH_CONTRACT = ['contract.json', 'limits-and-errors.md', 'tools.md', 'openapi.json']
const CODE = /^```.*?^```|`[^`\n]*`/gms

export const SHIPPED = readdirSync(join(ROOT, 'generated')).filter((name) => !name.includes('.'))

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(page: string): string[] {
  const headings = page.match(/^#+ .*/gm) ?? []
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/^#+ |[^\w -]/g, '')
      .replaceAll(' ', '-'),
  )
}

function deadLinksOf(file: string): string[] {
  const links = readFileSync(file, 'utf8')
    .replace(CODE, '')
    .matchAll(/\]\((?![a-z]+:)([^)#]*)#?([^)]*)\)/g)
  return [...links].flatMap(([link, path, anchor]) => {
    const linked = path ? join(dirname(file), path) : file
    const isAlive = existsSync(linked) && (!anchor || anchorsOf(readFileSync(linked, 'utf8')).includes(anchor))
    return isAlive ? [] : [`${file}: ${link}`]
  })
}

/** The installed kit must be enough for somebody who has nothing else of Lintel. */
export function assertKitIsWhole(folder: string): void {
  const contracts = SHIPPED.flatMap((name) => OF_EACH_CONTRACT.map((file) => `contracts/${name}/${file}`))
  const files = ['README.md', ...MANUAL.map((page) => `docs/${page}.md`), ...contracts].map((path) =>
    join(folder, path),
  )
  assert.deepEqual(
    files.filter((file) => !existsSync(file)),
    [],
  )
  assert.deepEqual(files.filter((file) => file.endsWith('.md')).flatMap(deadLinksOf), [])
}
