import { suggest } from '../../definition/suggest.js'
import type { Path, Report } from '../diagnostics.js'
import { filterEntries, isEmpty, parsePointer, valuesAt } from '../json.js'
import type { Schema } from '../json-schema.js'
import type { Spec } from '../spec.js'
import { discriminated, standardised, withoutNullDefaults } from './dialects.js'
import { endlessPart } from './recursion.js'
import { BRANCHES, isSchema, leadsToSubschema, mapSubschemas, NOTES, partReference, TESTS } from './walk.js'

/** Looks at one schema where it was written. `partial` says that it adds to another schema of the same value. */
export type Inspect = (schema: Schema, path: Path, partial: boolean) => void

/** Inlining can double a schema at every level, and no client could use one this large. */
const MAX_SUBSCHEMAS = 5000
const MAX_LEVELS = 100
const DROPPED = new Set(['$ref', '$defs', 'definitions', '$schema', '$comment', '$anchor'])
const ANNOTATIONS = new Set([...NOTES, 'x-untrusted', 'x-unchecked-id'])
const STRUCTURE = ['properties', 'additionalProperties', 'patternProperties', 'items', 'prefixItems']
const SHARING = [...STRUCTURE, 'if', 'dependentSchemas', 'unevaluatedProperties', 'unevaluatedItems']
const ENDLESS = 'leads back to itself without going into a field or an item. Remove that $ref.'

/** Where a schema was written. */
interface Source {
  path: Path
  /** The schema that a local `$ref` starts from. */
  root: Path
}

interface Visit extends Source {
  partial: boolean
  /** Whether no other schema describes this value's fields. Objects are closed around all of those, so only then can it stay a reference. */
  alone: boolean
  /** The schemas that are being inlined, and those of them that describe this same value. */
  open: readonly string[]
  ofThisValue: readonly string[]
}

class Inliner {
  isSound = true
  private size = 0
  /** The schemas that were met inside themselves. */
  private readonly recursive = new Set<string>()
  private readonly referred = new Map<string, Source & { name: string }>()

  constructor(
    private readonly spec: Spec,
    private readonly start: Path,
    private readonly report: Report,
    private readonly inspect: Inspect,
  ) {}

  run(): Schema {
    const first = this.withParts()
    // Now that the recursive schemas are known, their first uses can be references too.
    return this.recursive.size > 0 && this.isSound ? this.withParts() : first
  }

  private withParts(): Schema {
    this.size = 0
    this.referred.clear()
    const root = this.expandSource({ path: this.start, root: this.start }, false)
    const $defs: Record<string, Schema> = {}
    // A map visits what is added while it is walked.
    for (const part of this.referred.values()) $defs[part.name] = this.expandSource(part, true)
    const endlessName = endlessPart($defs)
    const endless = [...this.referred.values()].find(({ name }) => name === endlessName)
    if (endless) this.fail(endless.path, ENDLESS)
    return isEmpty($defs) ? root : { ...root, $defs }
  }

  private expandSource({ path, root }: Source, alone: boolean): Schema {
    const [schema] = valuesAt(this.spec, path)
    return isSchema(schema) ? this.expand(schema, { path, root, partial: false, alone, open: [], ofThisValue: [] }) : {}
  }

  private fail(path: Path, problem: string): Schema {
    this.report.add('schema', path, problem)
    this.isSound = false
    return {}
  }

  private expand(schema: Schema, from: Visit): Schema {
    const key = from.path.join('\n')
    if (from.ofThisValue.includes(key)) return this.fail(from.path, ENDLESS)
    const recurs = from.open.includes(key) || (from.open.length > 0 && this.recursive.has(key))
    if (recurs && from.alone) return this.refer(key, from)
    if (++this.size > MAX_SUBSCHEMAS || from.open.length > MAX_LEVELS) {
      return this.fail(
        this.start,
        `has over ${MAX_SUBSCHEMAS} parts or ${MAX_LEVELS} levels once inlined. Simplify it.`,
      )
    }

    this.inspect(schema, from.path, from.partial)
    const visit = {
      ...from,
      alone: from.alone && onlyPassesOn(schema),
      open: [...from.open, key],
      ofThisValue: [...from.ofThisValue, key],
    }
    const kept = filterEntries(schema, (_, keyword) => !DROPPED.has(keyword))
    const inlined = mapSubschemas(kept, (child, keyword, steps) => {
      const partial = BRANCHES.has(keyword) || TESTS.has(keyword)
      const anotherValue = (!partial || keyword === 'contains') && { alone: true, ofThisValue: [] }
      return this.expand(child, { ...visit, path: [...visit.path, ...steps], partial, ...anotherValue })
    })
    const own = discriminated(inlined, schema)
    return standardised(schema.$ref === undefined ? own : combine(this.follow(schema.$ref, visit), own))
  }

  private follow(ref: string, from: Visit): Schema {
    const here = [...from.path, '$ref']
    if (ref !== '#' && !ref.startsWith('#/')) return this.fail(here, "must be '#/schemas/NAME' or '#/$defs/NAME'.")
    const steps = parsePointer(ref.slice(1))
    const shared = steps[0] === 'schemas'
    const path = shared ? steps : [...from.root, ...steps]
    if (this.report.isDiscarded(path)) return this.fail(path, 'is not usable.')
    const [target] = valuesAt(this.spec, path)
    if (!isSchema(target) || !leadsToSubschema(shared ? ['$defs', ...steps.slice(1)] : steps)) {
      const known = Object.keys(valuesAt(this.spec, path.slice(0, -1))[0] ?? {})
      const fix = suggest(steps.at(-1) ?? '', known) ?? 'Declare it under schemas, or under $defs in this schema.'
      return this.fail(here, `leads to no schema: ${JSON.stringify(ref)}. ${fix}`)
    }
    return this.expand(target, { ...from, path, root: shared ? steps.slice(0, 2) : from.root })
  }

  private refer(key: string, { path, root }: Source): Schema {
    this.recursive.add(key)
    const name = this.referred.get(key)?.name ?? this.nameFor(path)
    this.referred.set(key, { path, root, name })
    return { $ref: partReference(name) }
  }

  /** Letters and a number, since it becomes the end of a type's name. */
  private nameFor(path: Path): string {
    const isToolsOwn = path[0] === 'tools' && path.length === 3
    const words = (isToolsOwn ? undefined : String(path.at(-1)).match(/[a-z]+/gi)) ?? ['part']
    const stem = words.map((word) => word.replace(/./, (first) => first.toUpperCase())).join('')
    const namesakes = [...this.referred.values()].filter(({ name }) => name.replace(/\d+$/, '') === stem).length
    return namesakes > 0 ? `${stem}${namesakes + 1}` : stem
  }
}

/**
 * The schema at `start` with every `$ref` replaced by its target, or undefined if that cannot be done. A recursive
 * schema stays a reference, to an entry of the result's `$defs`.
 */
export function inlineSchema(spec: Spec, start: Path, report: Report, inspect: Inspect): Schema | undefined {
  if (report.isDiscarded(start)) return undefined
  const inliner = new Inliner(spec, start, report, inspect)
  const inlined = inliner.run()
  return inliner.isSound ? withoutNullDefaults(inlined) : undefined
}

/** Whether a schema hands its value on to one other schema, or to one of several, and describes no field itself. */
function onlyPassesOn(schema: Schema): boolean {
  const { $ref, anyOf, oneOf, allOf = [] } = schema
  return [$ref, anyOf, oneOf, ...allOf].filter(Boolean).length === 1 && !SHARING.some((keyword) => keyword in schema)
}

/** Keywords beside a `$ref` apply as well as its target's, so one may replace the other only if it is a mere note. */
function combine(target: Schema, beside: Schema): Schema {
  const clashes = (keyword: string): boolean =>
    STRUCTURE.includes(keyword) || (keyword in target && !ANNOTATIONS.has(keyword))
  if (!Object.keys(beside).some(clashes)) return { ...target, ...beside }
  return { ...(target.type && { type: target.type }), ...beside, allOf: [target, ...(beside.allOf ?? [])] }
}
