import { filterEntries, isEmpty, own } from '../json.js'
import type { Schema, Subschema } from '../json-schema.js'
import { PHRASES } from '../language.js'
import { withSentences } from './sentences.js'
import { tagsOf } from './tags.js'
import { FORMATS } from './validator.js'
import {
  asSchema,
  impliedType,
  isSchema,
  mapParts,
  mapSubschemas,
  NOTES,
  partName,
  partsOf,
  typesOf,
  valuesOf,
  withBranches,
} from './walk.js'

const COMPOSING = ['$ref', 'allOf', 'anyOf', 'oneOf', 'not', 'if']

/** One level of a schema that another tool wrote, in plain JSON Schema 2020-12. */
export function standardised({ nullable, discriminator: _discriminator, ...written }: Schema): Schema {
  const schema = withoutUnknownFormat(withoutEmptyAlternatives(written))
  return nullable ? orNull(schema) : schema
}

/** OpenAPI tells alternatives apart by their names, or by a mapping, even where their schemas do not. */
export function discriminated(inlined: Schema, written: Schema): Schema {
  const { propertyName: field, mapping = {} } = asSchema(written.discriminator as Subschema)
  const keyword = written.oneOf ? 'oneOf' : 'anyOf'
  if (typeof field !== 'string' || !inlined[keyword]) return inlined
  const nameIn = (reference: unknown): string | undefined => String(reference).split('/').at(-1)
  const forms = inlined[keyword].map(asSchema).map((form, index) => {
    const { $ref } = asSchema(written[keyword]?.[index])
    const hasField = withBranches(form).some(({ properties }) => own(properties, field))
    const allowed = tagsOf(form, field)
    if (!$ref || !hasField || allowed?.length === 1) return form
    const mapped = Object.keys(filterEntries(asSchema(mapping as Schema), (target) => nameIn(target) === nameIn($ref)))
    const tags = (mapped.length > 0 ? mapped : [nameIn($ref)]).filter((tag) => allowed?.includes(tag) ?? true)
    const pin = { required: [field], properties: { [field]: { enum: tags } } }
    return tags.length > 0 ? { ...form, allOf: [pin, ...(form.allOf ?? [])] } : form
  })
  return { ...inlined, [keyword]: forms }
}

/** Zod writes "or undefined" as an alternative that nothing fits. */
function withoutEmptyAlternatives(schema: Schema): Schema {
  const fitsNothing = (form: Subschema): boolean =>
    isSchema(form) ? form.not === true || (isSchema(form.not) && isEmpty(form.not)) : !form
  const kept = { ...schema }
  for (const keyword of ['anyOf', 'oneOf'] as const) {
    const possible = schema[keyword]?.filter((form) => !fitsNothing(form))
    if (possible?.length) kept[keyword] = possible
  }
  return kept
}

function withoutUnknownFormat(schema: Schema): Schema {
  const { format, ...rest } = schema
  if (format === undefined || FORMATS.includes(format as string)) return schema
  return withSentences(rest, [[PHRASES.unknownFormat, { format }]])
}

function orNull(schema: Schema): Schema {
  if (COMPOSING.some((keyword) => keyword in schema)) {
    const rules = filterEntries(schema, (_, keyword) => !NOTES.includes(keyword))
    return { anyOf: [rules, { type: 'null' }], ...filterEntries(schema, (_, keyword) => NOTES.includes(keyword)) }
  }
  const { const: _const, ...widened } = schema
  const values = valuesOf(schema)
  const types = [schema.type ?? impliedType(schema) ?? []].flat()
  if (types.length > 0) widened.type = [...new Set([...types, 'null'])]
  if (values) widened.enum = [...new Set([...values, null])]
  return widened
}

/** Python's tools write `default: null` for "no default", whether or not the field can be null. */
export function withoutNullDefaults(whole: Schema): Schema {
  const parts = partsOf(whole)
  function takesNull(subschema: Subschema | undefined): boolean {
    if (!isSchema(subschema)) return subschema !== false
    const { $ref, type, allOf = [], anyOf = [true], oneOf = [true], properties, items } = subschema
    return (
      (type ? typesOf(subschema).includes('null') : !properties && !items) &&
      (valuesOf(subschema)?.includes(null) ?? true) &&
      (subschema.not === undefined || !takesNull(asSchema(subschema.not as Subschema))) &&
      [$ref === undefined || parts[partName($ref)], ...allOf].every(takesNull) &&
      [anyOf, oneOf].every((forms) => forms.some(takesNull))
    )
  }
  function clear(schema: Schema): Schema {
    const cleared = mapSubschemas(schema, clear)
    if (schema.default === null && !takesNull(schema)) delete cleared.default
    return cleared
  }
  return mapParts(whole, clear)
}
