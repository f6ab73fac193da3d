import { filterEntries, isEmpty, mapValues, own, typeOfValue } from '../json.js'
import type { Schema, Subschema } from '../json-schema.js'
import { unrolled } from './recursion.js'
import { asSchema, isSchema, NOTES, typesOf, valuesOf, withBranches } from './walk.js'

const NUMERIC = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf', 'format']
/** The keywords that draft-07 and 2020-12 read alike, by the type they speak of. */
const KEYWORDS: Record<string, string[]> = {
  string: ['minLength', 'maxLength', 'pattern', 'format', 'contentEncoding', 'contentMediaType'],
  number: NUMERIC,
  integer: NUMERIC,
  array: ['minItems', 'maxItems', 'uniqueItems'],
  object: ['minProperties', 'maxProperties'],
}

/**
 * What is published in place of a full schema. It accepts all that the full one does, and may accept more.
 * With `open`, objects take unknown fields, so that a client with an old listing survives a new one.
 */
export function portableSchema(full: Schema, { open }: { open: boolean }): Schema {
  const schema = mergeAllOf(full)
  const notes = pick(schema, NOTES)
  const alternatives = (schema.anyOf ?? schema.oneOf)?.filter((form) => form !== false).map(asSchema)
  if (alternatives && !schema.properties && alternatives.every((form) => statesType(mergeAllOf(form)))) {
    const { anyOf: _anyOf, oneOf: _oneOf, ...common } = filterEntries(schema, (_, key) => !NOTES.includes(key))
    return { ...either(alternatives.map((form) => portableSchema(mergePart(form, common), { open }))), ...notes }
  }

  const types = typesOf(schema)
  if (types.length === 0) types.push(...impliedTypes(schema))
  if (types.length === 0) return { ...pick(schema, ['enum', 'const']), ...notes }
  const forms = types.map((type) => typedForm(schema, type, open)).filter((form) => form.enum?.length !== 0)
  const { type, ...rest } = either(forms)
  return { ...(type && { type }), ...notes, ...rest }
}

const statesType = (schema: Schema): boolean =>
  ['type', 'enum', 'const', 'properties', 'anyOf', 'oneOf'].some((keyword) => keyword in schema)

const pick = (schema: Schema, keywords: readonly string[]): Schema =>
  filterEntries(schema, (_, keyword) => keywords.includes(keyword))

/** Some clients want a `type` beside every `enum`. */
const impliedTypes = (schema: Schema): string[] => [...new Set(valuesOf(schema)?.map(typeOfValue))]

function either(forms: readonly Schema[]): Schema {
  const distinct = [...new Map(forms.map((form) => [JSON.stringify(form), form])).values()]
  if (distinct.some(isEmpty)) return {}
  return distinct.length > 1 ? { anyOf: distinct } : (distinct[0] ?? {})
}

/** Where two parts set the same keyword, keeping either one only makes the schema wider. */
function mergeAllOf({ allOf = [], ...schema }: Schema): Schema {
  return allOf.map(asSchema).map(mergeAllOf).reduce(mergePart, schema)
}

function mergePart(whole: Schema, part: Schema): Schema {
  const merged = { ...part, ...whole }
  // `items` begins where `prefixItems` ends, so the two must come from the same schema.
  if (whole.items !== undefined || whole.prefixItems)
    Object.assign(merged, { items: whole.items, prefixItems: whole.prefixItems })
  if (whole.required && part.required) merged.required = [...new Set([...part.required, ...whole.required])]
  if (whole.properties && part.properties) {
    merged.properties = mapValues({ ...part.properties, ...whole.properties }, (field, name): Subschema => {
      const other = own(part.properties, name)
      return isSchema(other) && isSchema(field) && other !== field ? { allOf: [field, other] } : field
    })
  }
  return merged
}

function typedForm(schema: Schema, type: string, open: boolean): Schema {
  const form: Schema = { type, ...pick(schema, KEYWORDS[type] ?? []) }
  const values = valuesOf(schema)?.filter((value) => typeOfValue(value) === type.replace('integer', 'number'))
  if (values && (type !== 'null' || values.length === 0)) form.enum = values
  if (type === 'array') return { ...form, ...arrayParts(schema, open) }
  return type === 'object' ? { ...form, ...objectParts(schema, open) } : form
}

function arrayParts({ prefixItems = [], items = true, maxItems }: Schema, open: boolean): Schema {
  const most = Math.min(Number(maxItems ?? Infinity), items === false ? prefixItems.length : Infinity)
  const possible = [...prefixItems, ...(most > prefixItems.length ? [items] : [])]
  const forms = possible.map((item) => portableSchema(asSchema(item), { open }))
  return { items: either(forms), ...(most < Infinity && { maxItems: most }) }
}

const takesNoOtherField = (form: Schema): boolean => form.additionalProperties === false && !form.patternProperties

function objectParts(schema: Schema, open: boolean): Schema {
  const branches = withBranches(schema).slice(1)
  const publish = (field: Subschema | undefined): Schema => portableSchema(asSchema(field), { open })
  const alternatives = (schema.anyOf ?? schema.oneOf)?.map(asSchema)
  const inBranches = (name: string): Subschema[] =>
    branches.map((form) => own(form.properties, name)).filter((field): field is Subschema => Boolean(field))
  const names = [schema, ...branches].flatMap((form) => Object.keys(form.properties ?? {}))
  const fields = [...new Set(names)].flatMap((name) => {
    const field = own(schema.properties, name)
    if (field === false) return []
    const described = publish(field)
    // A field that only some alternatives describe may hold anything under the others, unless they are closed.
    const everywhere = alternatives?.every((form) => own(form.properties, name) || takesNoOtherField(form))
    const borrow = isEmpty(described) && everywhere
    return [[name, borrow ? either(inBranches(name).map(publish)) : described] as const]
  })

  const parts: Schema = { properties: Object.fromEntries(fields) }
  const inAll = alternatives?.[0]?.required?.filter((name) =>
    alternatives.every((form) => form.required?.includes(name)),
  )
  const required = [...new Set([...(schema.required ?? []), ...(inAll ?? [])])]
  if (required.length > 0) {
    parts.required = required
    for (const name of required) if (!names.includes(name)) Object.assign(parts.properties ?? {}, { [name]: {} })
  }
  const others = schema.patternProperties ? undefined : schema.additionalProperties
  if (isSchema(others)) parts.additionalProperties = publish(others)
  else if (others !== undefined && !open) parts.additionalProperties = others
  return parts
}

/** A tool's root must be one plain object, whatever its alternatives. */
export function portableRoot(full: Schema, options: { open: boolean }): Schema {
  const schema = unrolled(full)
  return portableSchema({ ...schema, properties: schema.properties ?? {} }, options)
}
