// What the kit's package holds beside its code: its manual, and each service's contract with its pages.
// They are written once, in docs/ and generated/, and copied when the kit is built.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join, posix } from 'node:path'
import { fileURLToPath } from 'node:url'

const root = fileURLToPath(new URL('..', import.meta.url))
const KIT = 'conformance'
const MANUAL = ['kit', 'checks', 'scenarios', 'fixtures', 'load', 'ci', 'compatibility']
/** Code comes first, so that a link which is only quoted stays as it is. */
const CODE_OR_LINK = /^```[\s\S]*?^```|`[^`\n]*`|\[([^[\]]*)\]\((?![a-z]+:|#)([^)#\s]+)(#[^)\s]*)?\)/gm

/** Each file's path in the repository, and its path in the package. */
function extras() {
  const manual = MANUAL.map((page) => `docs/${page}.md`)
  const contracts = readdirSync(join(root, 'generated'), { recursive: true })
    .map((path) => path.replaceAll('\\', '/'))
    .filter((path) => /^[^./][^/]*\/[^./][^/]*\.(json|md)$/.test(path))
  return new Map([
    ...manual.map((path) => [path, path]),
    ...contracts.map((path) => [`generated/${path}`, `contracts/${path}`]),
  ])
}

export const extraSources = () => [...extras().keys()].map((path) => join(root, path))

/** Where the package has a file or a folder of the repository, if it does. */
function packagedAs(path, copied) {
  if (copied.has(path)) return copied.get(path)
  if (/^generated(\/[^/.]+)?\/?$/.test(path)) return path.replace('generated', 'contracts')
  return new RegExp(`^${KIT}/((examples|schema)\\b.*|README\\.md)$`).exec(path)?.[1]
}

/** A link to what the package lacks becomes words that say where to find it. */
function withPackagedLinks(page, from, copied) {
  return page.replace(CODE_OR_LINK, (whole, label, link, anchor = '') => {
    if (link === undefined) return whole
    const path = posix.join(posix.dirname(from), link)
    const packaged = packagedAs(path, copied)
    if (packaged === undefined) return `${label} (\`${path}\` in Lintel's repository)`
    return `[${label}](${posix.relative(posix.dirname(copied.get(from)), packaged)}${anchor})`
  })
}

export function copyExtras() {
  const copied = extras()
  for (const folder of ['docs', 'contracts']) rmSync(join(root, KIT, folder), { recursive: true, force: true })
  for (const [from, to] of copied) {
    const text = readFileSync(join(root, from), 'utf8')
    mkdirSync(dirname(join(root, KIT, to)), { recursive: true })
    writeFileSync(join(root, KIT, to), from.startsWith('docs/') ? withPackagedLinks(text, from, copied) : text)
  }
}
