import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { type Diagnostic, formatPosition, type Path, type Position, SpecError } from './diagnostics.js'
import { filterEntries, isObject, type JsonObject, own } from './json.js'
import type { Schema } from './json-schema.js'
import { LANGUAGE } from './language.js'
import { overlayLimit } from './limits/overlay.js'
import { displayPath, readSources, type Source } from './source.js'

/** A spec's files, merged but not yet checked. */
export interface LoadedSpec {
  data: JsonObject
  sources: Source[]
  /** Mistakes that do not stop the checks, such as an entry given twice. */
  problems: Diagnostic[]
}

export function loadSpec(specDir: string): LoadedSpec {
  const problems: Diagnostic[] = []
  const sources = specFiles(specDir).flatMap((file) => readSources(file, problems))
  assertParsed(problems)
  if (sources.length === 0)
    throw unreadable(specDir, 'The folder holds no spec. Add a .yaml file that begins lintel: 1.')

  const loaded: LoadedSpec = { data: {}, sources, problems }
  for (const source of sources) merge(loaded, source)
  return loaded
}

/** Merges one more file over `limits` and `http`, field by field. */
export function applyOverlay({ data, sources, problems }: LoadedSpec, file: string): void {
  const plans = Array.isArray(data.plans) ? data.plans.map(String) : []
  const mergeLimit = (base: unknown, over: unknown): unknown => overlayLimit(base, over, plans)
  for (const source of readSources(file, problems)) {
    sources.push(source)
    for (const [section, value] of sections(source)) {
      if (section === 'http') data.http = mergeFields(data.http, value)
      else if (section === 'limits') data.limits = mergeFields(data.limits, value, mergeLimit)
      else if (section !== 'lintel') {
        const message = `${section} cannot be in an overlay, which changes only limits and http.`
        problems.push({ ...positionIn(source, [section]), code: 'unknown-key', message })
      }
    }
  }
  assertParsed(problems)
}

/** Where a value was written: in the file that has most of its path, an overlay before the spec. */
export function locate(sources: readonly Source[], path: Path): Position {
  const best = sources.reduce((a, b) => (b.find(path).depth >= Math.max(a.find(path).depth, 1) ? b : a))
  return positionIn(best, path)
}

function positionIn(source: Source, path: Path): Position {
  const { file, line, column } = source.find(path)
  return { file, line, column }
}

function specFiles(specDir: string): string[] {
  try {
    const names = readdirSync(specDir).filter((name) => /^[^.].*\.ya?ml$/i.test(name))
    return names.sort().map((name) => join(specDir, name))
  } catch (error) {
    throw unreadable(specDir, `This is not a folder that can be read (${(error as NodeJS.ErrnoException).code}).`)
  }
}

const unreadable = (path: string, message: string): SpecError =>
  new SpecError([{ file: displayPath(path), line: 1, column: 1, code: 'unreadable', message }])

/** Without one of its files, a spec would seem to have many mistakes that it has not. */
function assertParsed(problems: readonly Diagnostic[]): void {
  if (problems.some(({ code }) => code === 'syntax' || code === 'unreadable')) throw new SpecError(problems)
}

const isIgnored = (key: string): boolean => key.startsWith('x-') || key === '$schema'

/** A document's top-level entries. A section whose entries are all commented out is empty, not null. */
function sections({ data }: Source): [string, unknown][] {
  const isMapSection = (key: string): boolean => {
    const field = own(LANGUAGE.properties, key) as Schema | undefined
    return field?.type === 'object' || (field?.$ref !== undefined && field.$ref === `#/$defs/${key}`)
  }
  return Object.entries(data)
    .filter(([key]) => !isIgnored(key))
    .map(([key, value]) => [key, value ?? (isMapSection(key) ? {} : null)] as const)
    .map(([key, value]) => [key, isObject(value) ? filterEntries(value, (_, name) => !isIgnored(name)) : value])
}

function merge({ data, sources, problems }: LoadedSpec, source: Source): void {
  const twice = (path: Path): void => {
    const first = sources.find((other) => other.find(path).depth === path.length) ?? source
    const message = `${path.join('.')} is also given at ${formatPosition(first.find(path))}. Keep one.`
    problems.push({ ...positionIn(source, path), code: 'duplicate', message })
  }
  for (const [section, value] of sections(source)) {
    const before = own(data, section)
    if (isObject(before) && isObject(value)) {
      for (const entry of Object.keys(value)) if (Object.hasOwn(before, entry)) twice([section, entry])
    } else if (before !== undefined && !(section === 'lintel' && before === value)) twice([section])
    data[section] = mergeFields(before, value)
  }
}

function mergeFields(base: unknown, over: unknown, combine?: (base: unknown, over: unknown) => unknown): unknown {
  if (!isObject(base) || !isObject(over)) return over
  const changed = Object.entries(over).map(([key, value]) => [key, combine ? combine(own(base, key), value) : value])
  return { ...base, ...Object.fromEntries(changed) }
}
