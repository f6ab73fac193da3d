import { isObject, type JsonObject, listOf, type Path, pathOf, valueAt } from '../json.js'

/** The keywords that the kit generates from. A validator has the last word on the rest. */
export interface Schema {
  $ref?: string
  type?: string | string[]
  const?: unknown
  enum?: unknown[]
  default?: unknown
  anyOf?: unknown[]
  oneOf?: unknown[]
  allOf?: unknown[]
  properties?: JsonObject
  required?: string[]
  additionalProperties?: unknown
  items?: unknown
  minItems?: number
  maxItems?: number
  minLength?: number
  maxLength?: number
  pattern?: string
  format?: string
  contentEncoding?: string
  minimum?: number
  maximum?: number
  exclusiveMinimum?: number
  exclusiveMaximum?: number
}

export interface Slot {
  path: Path
  schema: Schema
  /** Undefined for an optional property that the input lacks. */
  value: unknown
}

/** A schema that closes a shared one names its fields again, and says nothing more of them. */
function bothProperties(earlier: JsonObject = {}, later: JsonObject = {}): JsonObject {
  const twice = Object.keys(later).filter((name) => Object.hasOwn(earlier, name))
  const merged = twice.map((name) => [name, { allOf: [earlier[name], later[name]] }])
  return { ...earlier, ...later, ...Object.fromEntries(merged) }
}

/** Follows local references and folds `allOf` in. */
export function resolve(node: unknown, root: JsonObject, depth = 0): Schema {
  if (!isObject(node) || depth > 8) return {}
  const { $ref, allOf, ...own } = node as Schema
  const referred = typeof $ref === 'string' && $ref.startsWith('#') ? [valueAt(root, pathOf($ref))] : []
  const parts = [...referred, ...listOf(allOf)].map((part) => resolve(part, root, depth + 1))
  return [...parts, own].reduce((whole: Schema, part) => {
    const properties = bothProperties(whole.properties, part.properties)
    return Object.assign(whole, part, { properties, required: [...listOf(whole.required), ...listOf(part.required)] })
  }, {})
}

export function typeOf(schema: Schema): string | undefined {
  const named = listOf(schema.type).find((type) => type !== 'null')
  return named ?? (Object.keys(schema.properties ?? {}).length > 0 ? 'object' : listOf(schema.type)[0])
}

export function isFreeText(schema: Schema): boolean {
  const constrained = schema.enum ?? schema.const ?? schema.pattern ?? schema.format ?? schema.contentEncoding
  return typeOf(schema) === 'string' && constrained === undefined
}

export function boundsOf(schema: Schema): { min?: number; max?: number } {
  const { minimum, maximum, exclusiveMinimum: above, exclusiveMaximum: below } = schema
  return {
    min: typeof above === 'number' ? above + 1 : minimum,
    max: typeof below === 'number' ? below - 1 : maximum,
  }
}

function withoutNull(node: unknown, root: JsonObject): Schema {
  const whole = resolve(node, root)
  const branches = listOf(whole.anyOf ?? whole.oneOf).map((branch) => resolve(branch, root))
  const [only, second] = branches.filter(({ type }) => type !== 'null')
  return only && !second ? only : whole
}

export function schemaAt(root: JsonObject, path: Path): Schema {
  const step = (schema: Schema, name: Path[number]): Schema =>
    withoutNull(typeOf(schema) === 'array' ? schema.items : schema.properties?.[name], root)
  return path.reduce(step, withoutNull(root, root))
}

/** Every place of an input with its schema: the root, each property present or not, and each array's first item. */
export function slotsOf(value: unknown, root: JsonObject, node: unknown = root, path: Path = []): Slot[] {
  const schema = withoutNull(node, root)
  const slots = [{ path, schema, value }]
  if (Array.isArray(value) && value.length > 0) slots.push(...slotsOf(value[0], root, schema.items ?? {}, [...path, 0]))
  for (const [name, child] of isObject(value) ? Object.entries(schema.properties ?? {}) : []) {
    slots.push(...slotsOf(valueAt(value, [name]), root, child, [...path, name]))
  }
  return slots
}
