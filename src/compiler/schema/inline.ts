import { type Path, type Report, suggest } from '../diagnostics.js'
import { filterEntries, parsePointer, valuesAt } from '../json.js'
import type { Spec } from '../spec.js'
import { BRANCHES, isSchema, mapSubschemas, type Schema, TESTS } from './walk.js'

/** Looks at one schema where it was written. `partial` says that it adds to another schema of the same value. */
export type Inspect = (schema: Schema, path: Path, partial: boolean) => void

/** Inlining can double a schema at every level, and no client could use one this large. */
const MAX_SUBSCHEMAS = 5000
const MAX_LEVELS = 100
const DROPPED = new Set(['$ref', '$defs', 'definitions', '$schema', '$comment', '$anchor'])
const ANNOTATIONS = new Set([
  'title',
  'description',
  'default',
  'examples',
  'deprecated',
  'x-untrusted',
  'x-unchecked-id',
])
const STRUCTURE = ['properties', 'additionalProperties', 'patternProperties', 'items', 'prefixItems']

interface Visit {
  path: Path
  /** The schema that a local `$ref` starts from. */
  root: Path
  partial: boolean
  /** The `$ref` targets that are being inlined. */
  open: readonly string[]
  level: number
}

/** The schema at `start` with every `$ref` replaced by its target, or undefined if that cannot be done. */
export function inlineSchema(spec: Spec, start: Path, report: Report, inspect: Inspect): Schema | undefined {
  let sound = true
  let size = 0
  const fail = (path: Path, problem: string): Schema => {
    report.add('schema', path, problem)
    sound = false
    return {}
  }

  function follow(ref: string, from: Visit): Schema {
    const here = [...from.path, '$ref']
    if (ref !== '#' && !ref.startsWith('#/')) return fail(here, "must be '#/schemas/NAME' or '#/$defs/NAME'.")
    const steps = parsePointer(ref.slice(1))
    const shared = steps[0] === 'schemas'
    const path = shared ? steps : [...from.root, ...steps]
    if (report.isDiscarded(path)) return fail(path, 'is not usable.')
    const [target] = valuesAt(spec, path)
    const isDefinition = steps.length % 2 === 0 && /^(schemas|\$defs|definitions|properties)$/.test(`${steps.at(-2)}`)
    if (from.open.includes(path.join('/'))) {
      return fail(here, 'makes the schema recursive, which major clients reject. Write out the levels that you need.')
    }
    if (!isSchema(target) || !isDefinition) {
      const known = Object.keys(valuesAt(spec, path.slice(0, -1))[0] ?? {})
      const fix = suggest(steps.at(-1) ?? '', known) ?? 'Declare it under schemas, or under $defs in this schema.'
      return fail(here, `leads to no schema: ${JSON.stringify(ref)}. ${fix}`)
    }
    const root = shared ? steps.slice(0, 2) : from.root
    return expand(target, { ...from, path, root, open: [...from.open, path.join('/')], level: from.level + 1 })
  }

  function expand(schema: Schema, visit: Visit): Schema {
    if (++size > MAX_SUBSCHEMAS || visit.level > MAX_LEVELS) {
      return fail(start, `has over ${MAX_SUBSCHEMAS} parts or ${MAX_LEVELS} levels once inlined. Simplify it.`)
    }
    inspect(schema, visit.path, visit.partial)
    const kept = filterEntries(schema, (_, keyword) => !DROPPED.has(keyword))
    const inlined = mapSubschemas(kept, (child, keyword, steps) => {
      const partial = BRANCHES.has(keyword) || TESTS.has(keyword)
      return expand(child, { ...visit, path: [...visit.path, ...steps], partial, level: visit.level + 1 })
    })
    return schema.$ref === undefined ? inlined : combine(follow(schema.$ref, visit), inlined)
  }

  const [schema] = valuesAt(spec, start)
  if (report.isDiscarded(start)) return undefined
  const visit = { path: start, root: start, partial: false, open: [start.join('/')], level: 0 }
  const inlined = isSchema(schema) ? expand(schema, visit) : {}
  return sound ? inlined : undefined
}

/** Keywords beside a `$ref` apply as well as its target's, so one may replace the other only if it is a mere note. */
function combine(target: Schema, beside: Schema): Schema {
  const clashes = (keyword: string): boolean =>
    STRUCTURE.includes(keyword) || (keyword in target && !ANNOTATIONS.has(keyword))
  if (!Object.keys(beside).some(clashes)) return { ...target, ...beside }
  return { ...(target.type && { type: target.type }), ...beside, allOf: [target, ...(beside.allOf ?? [])] }
}
