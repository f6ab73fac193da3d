import type { Path } from '../diagnostics.js'
import { isObject, mapValues, own } from '../json.js'
import type { Schema, Subschema } from '../json-schema.js'

const NAMED = new Set(['properties', 'patternProperties', 'dependentSchemas'])
const LISTED = new Set(['prefixItems', 'allOf', 'anyOf', 'oneOf'])
const SINGLE = new Set([
  ...['items', 'contains', 'unevaluatedItems', 'additionalProperties', 'propertyNames', 'unevaluatedProperties'],
  ...['not', 'if', 'then', 'else'],
])
/** Keywords whose schemas describe the same value as their parent. */
export const BRANCHES = new Set(['allOf', 'anyOf', 'oneOf', 'then', 'else', 'dependentSchemas'])
/** Keywords whose schemas ask a question about a value, and do not describe it. */
export const TESTS = new Set(['if', 'not', 'contains'])
/** Keywords that tell of a value, and rule nothing out. */
export const NOTES = ['title', 'description', 'default', 'examples', 'deprecated']

const holdsSeveral = (keyword: string): boolean =>
  NAMED.has(keyword) || LISTED.has(keyword) || keyword === '$defs' || keyword === 'definitions'

export const isSchema = (value: unknown): value is Schema => isObject(value)
export const asSchema = (value: Subschema | undefined): Schema => (isSchema(value) ? value : {})
export const typesOf = ({ type = [] }: Schema): string[] => (typeof type === 'string' ? [type] : [...type])
export const valuesOf = (schema: Schema): unknown[] | undefined => ('const' in schema ? [schema.const] : schema.enum)

/** What an author who names no `type` means by the other keywords. */
export function impliedType({ properties, items, prefixItems }: Schema): string | undefined {
  if (properties) return 'object'
  return items || prefixItems ? 'array' : undefined
}

/** A copy with each direct subschema changed. `true` and `false` stay as they are. */
export function mapSubschemas(schema: Schema, change: (child: Schema, keyword: string, path: Path) => Schema): Schema {
  return mapValues(schema, (value, keyword) => {
    if (typeof value !== 'object') return value
    if (SINGLE.has(keyword)) return isSchema(value) ? change(value, keyword, [keyword]) : value
    const one = (child: unknown, key: string | number): unknown =>
      isSchema(child) ? change(child, keyword, [keyword, key]) : child
    if (LISTED.has(keyword)) return (value as unknown[]).map(one)
    return NAMED.has(keyword) ? mapValues(value as Schema, one) : value
  })
}

/** What stands where a schema's direct subschemas do, even if it has not been checked yet. */
export function subschemasOf(schema: Record<string, unknown>): unknown[] {
  return Object.entries(schema).flatMap(([keyword, value]) => {
    if (SINGLE.has(keyword)) return [value]
    return holdsSeveral(keyword) && typeof value === 'object' ? Object.values(value ?? {}) : []
  })
}

/** Whether these steps, taken from a schema, end at a schema and not at some keyword's value. */
export function leadsToSubschema([keyword, ...rest]: readonly string[]): boolean {
  if (keyword === undefined) return true
  if (SINGLE.has(keyword)) return leadsToSubschema(rest)
  return holdsSeveral(keyword) && rest.length > 0 && leadsToSubschema(rest.slice(1))
}

/** Once inlined, only a recursive schema has parts: they stand under its root's `$defs`, and references lead to them. */
export const partsOf = (whole: Schema): Record<string, Schema> => whole.$defs ?? {}
export const partReference = (name: string): string => `#/$defs/${name}`
export const partName = (reference: string): string => reference.slice(partReference('').length)

/** Changes a schema's root and each of its parts. */
export function mapParts({ $defs, ...root }: Schema, change: (part: Schema, isRoot: boolean) => Schema): Schema {
  return { ...change(root, true), ...($defs && { $defs: mapValues($defs, (part) => change(part, false)) }) }
}

/** The schema and every branch that describes the same value. */
export function withBranches(schema: Schema): Schema[] {
  if (!(schema.allOf || schema.anyOf || schema.oneOf || schema.then || schema.else || schema.dependentSchemas))
    return [schema]
  const { allOf = [], anyOf = [], oneOf = [], dependentSchemas = {} } = schema
  const branches = [...allOf, ...anyOf, ...oneOf, schema.then, schema.else, ...Object.values(dependentSchemas)]
  return [schema, ...branches.filter(isSchema).flatMap(withBranches)]
}

/** The schemas that describe what a pointer leads to. `*` or an index stands for an array's items. */
export function schemasAt(schema: Schema, [step, ...rest]: readonly string[]): Schema[] {
  if (step === undefined) return withBranches(schema)
  return withBranches(schema).flatMap((form) => {
    const item = /^(\*|\d+)$/.test(step) ? (form.prefixItems?.[Number(step)] ?? form.items) : undefined
    const child = own(form.properties, step) ?? item
    return isSchema(child) ? schemasAt(child, rest) : []
  })
}

/** Every schema that describes a value or something in it. In its steps, `*` stands for every item or property. */
export function placesIn(schema: Schema, steps: string[] = []): { steps: string[]; form: Schema }[] {
  return withBranches(schema).flatMap((form) => {
    const anyChild = [form.items, form.unevaluatedItems, form.additionalProperties, form.unevaluatedProperties]
    const children = [
      ...Object.entries(form.properties ?? {}),
      ...Object.entries(form.prefixItems ?? []),
      ...[...anyChild, ...Object.values(form.patternProperties ?? {})].map((child) => ['*', child] as const),
    ]
    const below = children.flatMap(([step, child]) => (isSchema(child) ? placesIn(child, [...steps, step]) : []))
    return [{ steps, form }, ...below]
  })
}

export const untrustedPaths = (schema: Schema): string[][] =>
  placesIn(schema).flatMap(({ steps, form }) => (form['x-untrusted'] === true ? [steps] : []))
