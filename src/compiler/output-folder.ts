import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { header } from './emit/print.js'

/** What Lintel writes into one folder of generated/, as text by file name. */
export type Files = Record<string, string>

/** Git on Windows may check the files out with CRLF, and an editor there may add a byte order mark. */
const read = (path: string): string => new TextDecoder().decode(readFileSync(path)).replaceAll('\r\n', '\n')

/** Lintel makes no folders and no links, and writes code only as .ts and .js. */
function filesWithHeader(folder: string): string[] {
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : []
  const firstLine = `${header(basename(folder))}\n`
  return entries
    .filter((entry) => entry.isFile() && /^[^.].*\.[jt]s$/.test(entry.name))
    .map(({ name }) => name)
    .filter((name) => read(join(folder, name)).startsWith(firstLine))
}

/** Whether Lintel generated the service of this name here, and not some other tool. */
export const holdsOutput = (folder: string): boolean => filesWithHeader(folder).includes('definition.ts')

/** The files that are missing, or differ from what they should hold. */
export function staleIn(folder: string, files: Files): string[] {
  return Object.keys(files).filter((name) => {
    const path = join(folder, name)
    return !existsSync(path) || read(path) !== files[name]
  })
}

/** What Lintel once wrote here and no longer writes. */
export function orphansIn(folder: string, files: Files): string[] {
  const isCopy = (name: string): boolean => {
    const lines = linesBelowHeader(read(join(folder, name)))
    return Object.values(files).some((text) => holdsMostOf(lines, linesBelowHeader(text)))
  }
  // An author's copy of a generated file has the header too, and may hold edits.
  return filesWithHeader(folder)
    .filter((name) => !Object.hasOwn(files, name) && !isCopy(name))
    .sort()
}

const linesBelowHeader = (text: string): Set<string> => new Set(text.split('\n').slice(1).filter(Boolean))

const holdsMostOf = (lines: ReadonlySet<string>, original: ReadonlySet<string>): boolean =>
  [...original].filter((line) => lines.has(line)).length > original.size / 2

/** Files that have the names of Lintel's output, in a folder that Lintel has never written to. */
export function clashesIn(folder: string, files: Files): string[] {
  // A project may commit only the contract, and the folder of a renamed service has the old name in its headers.
  const contract = join(folder, 'contract.json')
  const hasContract = existsSync(contract) && /^\{\s*"lintel":/.test(read(contract))
  if (hasContract || filesWithHeader(folder).length > 0) return []
  return staleIn(folder, files).filter((name) => existsSync(join(folder, name)))
}
