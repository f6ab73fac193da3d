// spec/NAME/imported.json: what each source said at its last import. It tells the author's edits from the source's.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { LintelError } from '../../store/errors.js'
import { isObject, type JsonObject } from '../json.js'
import { displayPath } from '../source.js'
import type { Headers } from './headers.js'
import type { Identity, Operation, Selection } from './source.js'
import { writeWhole } from './spec-files.js'

export const RECORD_FILE = 'imported.json'

export interface Entry {
  /** What it is called in the spec. */
  name: string
  value: JsonObject
}

export interface ToolEntry extends Entry, Operation {
  /** What the importer called it. */
  given: string
}

export interface SourceRecord extends Pick<Identity, 'kind' | 'title'> {
  selection: Selection
  headers: Headers
  tools: Record<string, ToolEntry>
  schemas: Record<string, Entry>
  resources: Record<string, Entry>
}

/** By the name of their upstream. */
export type Records = Record<string, SourceRecord>

export function readRecords(folder: string): Records {
  const file = join(folder, RECORD_FILE)
  if (!existsSync(file)) return {}
  try {
    const records: unknown = JSON.parse(readFileSync(file, 'utf8').replace(/^\ufeff/, ''))
    if (isObject(records) && Object.values(records).every(isRecord)) return records as Records
  } catch {
    // Told below, as for JSON of another form.
  }
  const fix = 'Restore it, or delete it: every tool in the spec then counts as your own.'
  throw new LintelError('setup', `${displayPath(file)} is not as an import wrote it. ${fix}`)
}

function isRecord(record: unknown): boolean {
  const isEntry = (entry: unknown): boolean =>
    isObject(entry) && typeof entry.name === 'string' && isObject(entry.value)
  if (!isObject(record) || !isObject(record.selection) || !isObject(record.headers)) return false
  const sections = [record.tools, record.schemas, record.resources]
  const lists = [record.selection.only, record.selection.tags]
  return lists.every(Array.isArray) && sections.every((one) => isObject(one) && Object.values(one).every(isEntry))
}

/** One line for each entry, so that a version control system can show and merge changes. True if it changed. */
export function writeRecords(folder: string, records: Records): boolean {
  const print = (value: unknown, depth: number): string => {
    if (depth === 3 || !isObject(value) || Object.keys(value).length === 0) return JSON.stringify(value)
    const indent = '  '.repeat(depth)
    const lines = Object.entries(value).map(
      ([key, one]) => `${indent}  ${JSON.stringify(key)}: ${print(one, depth + 1)}`,
    )
    return `{\n${lines.join(',\n')}\n${indent}}`
  }
  if (JSON.stringify(readRecords(folder)) === JSON.stringify(records)) return false
  writeWhole(folder, RECORD_FILE, `${print(records, 0)}\n`)
  return true
}
