// One level of a foreign schema, read with no trust in its form.
import { filterEntries, isObject, type JsonObject, typeOfValue } from '../../json.js'

/** A schema as somebody else wrote it, in any draft and with any mistakes. */
export type Foreign = JsonObject

export interface Level {
  /** Undefined where any type will do. */
  types?: string[]
  /** The types that `properties` or `items` suggest, where none is stated. */
  implied?: string[]
  isNullable?: boolean
  values?: unknown[]
  /** Keywords that hold no schema, as they were written. */
  facts: JsonObject
  fields: Map<string, Foreign>
  required: string[]
  /** What fields that are not listed hold, if the schema provides for any. */
  others?: Foreign
  items?: Foreign
  /** The first items, where each has a schema of its own. */
  tuple?: Foreign[]
  /** It has a discriminator, so a value may have the fields of a subtype. */
  isBase?: boolean
  /** Set where the schema is nothing but a choice among these, which the rest of the level sums up. */
  alternatives?: Foreign[]
}

export const ANYTHING: Foreign = Object.freeze({})

export const NOTE_FACTS = ['title', 'description', 'default', 'example', 'examples', 'deprecated']
export const ACCESS_FACTS = ['readOnly', 'writeOnly']
const FACTS = new Set([
  ...NOTE_FACTS,
  ...ACCESS_FACTS,
  ...['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
  ...['minLength', 'maxLength', 'pattern', 'format', 'contentEncoding', 'contentMediaType'],
  ...['minItems', 'maxItems', 'uniqueItems', 'minProperties', 'maxProperties'],
])
const TYPES = ['string', 'number', 'integer', 'boolean', 'object', 'array', 'null']

export const asForeign = (value: unknown): Foreign => (isObject(value) ? value : ANYTHING)
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : [])

/** What a schema says by its own keywords, without its references and branches. */
export function ownLevel(schema: Foreign): Level {
  const fields = new Map(
    Object.entries(asForeign(schema.properties))
      .filter(([, field]) => isObject(field) || field === true)
      .map(([name, field]) => [name, asForeign(field)]),
  )
  const values = 'const' in schema ? [schema.const] : listOf(schema.enum)
  const facts = filterEntries(schema, (_, keyword) => FACTS.has(keyword))
  if (schema.type === 'file') facts.format = 'binary'
  const stated = [schema.type === 'file' ? 'string' : schema.type]
    .flat()
    .map((type) => String(type).toLowerCase())
    .filter((type) => TYPES.includes(type))
  const others = othersOf(schema)
  const implied = [
    ...(isObject(schema.properties) || others ? ['object'] : []),
    ...(schema.items || schema.prefixItems ? ['array'] : []),
    ...values.map(typeOfValue),
  ]
  // Draft 3 marks the field itself, and many files still do.
  const marked = [...fields].flatMap(([name, field]) => (field.required === true ? name : []))
  return {
    types: stated.length > 0 ? [...new Set(stated)] : undefined,
    implied: implied.length > 0 ? [...new Set(implied)] : undefined,
    isNullable: schema.nullable === true || schema['x-nullable'] === true,
    values: values.length > 0 ? values : undefined,
    facts,
    fields,
    required: [...listOf(schema.required).filter((name) => typeof name === 'string'), ...marked],
    others,
    items: itemsOf(schema),
    tuple: tupleOf(schema),
    isBase: Boolean(schema.discriminator) && !schema.oneOf && !schema.anyOf,
  }
}

function othersOf({ additionalProperties, unevaluatedProperties, patternProperties }: Foreign): Foreign | undefined {
  if (Object.keys(asForeign(patternProperties)).length > 0) return ANYTHING
  const others = additionalProperties ?? unevaluatedProperties
  return others ? asForeign(others) : undefined
}

/** Some authors mean "any of these" by a list under `items`, and only a bound tells a tuple from that. */
function tupleOf({ items, prefixItems, minItems, additionalItems }: Foreign): Foreign[] | undefined {
  const listed = listOf(prefixItems ?? ((minItems ?? additionalItems) === undefined ? [] : items))
  return listed.length > 1 || (prefixItems && listed.length > 0) ? listed.map(asForeign) : undefined
}

/** What every item fits, which for a tuple is anything. */
function itemsOf({ items, prefixItems }: Foreign): Foreign | undefined {
  if (prefixItems) return ANYTHING
  if (Array.isArray(items)) return items.length === 1 ? asForeign(items[0]) : ANYTHING
  return isObject(items) ? items : undefined
}

/** The types that a value may have, or undefined for any. */
export function typesAt({ types, implied, isNullable }: Level): string[] | undefined {
  const known = types ?? implied
  if (!known) return undefined
  const all = new Set([...known, ...(isNullable ? ['null'] : [])])
  if (all.has('number')) all.delete('integer')
  return [...all]
}

export const isOnly = (level: Level, type: string): boolean =>
  typesAt(level)
    ?.filter((one) => one !== 'null')
    .join() === type
