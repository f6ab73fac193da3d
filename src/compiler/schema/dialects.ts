import { filterEntries, isEmpty } from '../json.js'
import { PHRASES } from '../language.js'
import { withSentences } from './sentences.js'
import { FORMATS } from './validator.js'
import {
  asSchema,
  isSchema,
  mapParts,
  mapSubschemas,
  partName,
  partsOf,
  type Schema,
  type Subschema,
  typesOf,
  valuesOf,
} from './walk.js'

const NOTES = ['title', 'description', 'default', 'examples', 'deprecated']
const COMPOSING = ['$ref', 'allOf', 'anyOf', 'oneOf', 'not', 'if']

/** One level of a schema that another tool wrote, in plain JSON Schema 2020-12. */
export function standardised({ nullable, discriminator: _discriminator, ...written }: Schema): Schema {
  const schema = withoutUnknownFormat(withoutEmptyAlternatives(written))
  return nullable ? orNull(schema) : schema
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
  const implied = schema.properties ? ['object'] : schema.items || schema.prefixItems ? ['array'] : []
  const types = schema.type ? typesOf(schema) : implied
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
