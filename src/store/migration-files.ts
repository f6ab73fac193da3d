import { hash } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Texts } from './assets.js'
import { LintelError } from './errors.js'

export interface MigrationFolder {
  /** For messages. */
  path: string
  files: Texts
}

export interface Migration {
  source: 'lintel' | 'service'
  name: string
  path: string
  text: string
  checksum: string
}

export interface Applied extends Pick<Migration, 'name' | 'checksum'> {
  /** Whether a version without this migration must not start. */
  isBreaking: boolean
}

export interface Comparison {
  pending: Migration[]
  renamed: { from: string; to: string }[]
  /** Applied, and not among the files: they are a later version's, or were deleted. */
  missing: Applied[]
  /** Whether the database has gone on past these files, as it has for an old instance during an upgrade. */
  isBehind: boolean
}

/** A file that an editor has only just made. Recorded as applied, it could never be given its statements. */
function isBlank(text: string): boolean {
  return text.split('\n').every((line) => /^\s*(--|$)/.test(line))
}

const isMigration = (name: string): boolean => /^[^.].*\.sql$/i.test(name)

export function readMigrationFolder(path: string): MigrationFolder {
  const names = readdirSync(path).filter(isMigration).sort()
  return { path, files: Object.fromEntries(names.map((name) => [name, readFileSync(join(path, name), 'utf8')])) }
}

export function migrationsIn(source: Migration['source'], { path, files }: MigrationFolder): Migration[] {
  const byName = new Intl.Collator('en', { numeric: true })
  return Object.entries(files)
    .filter(([name]) => isMigration(name))
    .sort(([first], [second]) => byName.compare(first, second))
    .map(([name, written]) => {
      // A checkout with a byte order mark or other line endings is the same migration.
      const text = written.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n')
      return { source, name, path: join(path, name), text, checksum: hash('sha256', text) }
    })
    .filter(({ text }) => !isBlank(text))
}

/** Whether two names have the same number, or the same words after it. */
function areAlike(first: string, second: string): boolean {
  const partsOf = (name: string): string[] =>
    (/^[\W_]*v?(\d*)(.*)\.sql$/.exec(name.toLowerCase()) ?? []).slice(1).map((part) => part.replace(/^0+|[\W_]/g, ''))
  const others = partsOf(second)
  return partsOf(first).some((part, index) => part !== '' && part === others[index])
}

/** Pairs the files with what was applied, by name and content first and then by content alone. */
export function compare(files: Migration[], applied: readonly Applied[], embedded: boolean): Comparison {
  const pending = new Set(files)
  function take(isMatch: (file: Migration) => boolean): Migration | undefined {
    const file = [...pending].find(isMatch)
    if (file) pending.delete(file)
    return file
  }

  const moved = applied.filter(
    ({ name, checksum }) => !take((file) => file.name === name && file.checksum === checksum),
  )
  const renamed: Comparison['renamed'] = []
  const missing: Applied[] = []
  for (const record of moved) {
    const file = take(({ checksum }) => checksum === record.checksum)
    if (file) renamed.push({ from: record.name, to: file.name })
    else missing.push(record)
  }

  const isBehind = pending.size === 0 && missing.some((record) => record === applied.at(-1))
  // The names stay as the newer version has them, which may have given one of these to another file.
  if (isBehind) return { pending: [], renamed: [], missing, isBehind }

  const afresh = embedded
    ? ' Or start with an empty database: stop the server and delete .lintel (LINTEL_DATA_DIR).'
    : ''
  for (const { name } of missing) {
    const changed = files.find((file) => file.name === name)
    if (changed) {
      throw new LintelError(
        'setup',
        `${changed.path} has changed since it was applied to this database. Restore it, and put the change in a new file.${afresh}`,
      )
    }
    const lookalike = [...pending].find((file) => areAlike(file.name, name))
    if (lookalike) {
      throw new LintelError(
        'setup',
        `${lookalike.path} may be ${name}, which was applied to this database, with another name and an edit. So as ` +
          `not to run twice, it was not run. Restore ${name}, and put the change in a new file.${afresh}`,
      )
    }
  }
  return { pending: [...pending], renamed, missing, isBehind }
}
