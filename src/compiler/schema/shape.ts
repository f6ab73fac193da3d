// What the compiler works out for outputs that somebody else's system gives.
import { WORDLESS_FORMATS } from '../../definition/upstreams.js'
import { filterEntries, isEmpty } from '../json.js'
import type { Schema } from '../json-schema.js'
import { BRANCHES, mapParts, mapSubschemas, TESTS, typesOf, valuesOf, withBranches } from './walk.js'

const KEPT = new Set([
  ...['$ref', 'type', 'properties', 'required', 'additionalProperties', 'items', 'prefixItems'],
  ...['allOf', 'anyOf', 'oneOf', 'then', 'else', 'x-untrusted', 'enum', 'const', 'format'],
])

const isPinned = (schema: Schema): boolean => valuesOf(schema) !== undefined || WORDLESS_FORMATS.includes(schema.format)

/** Marks each string that is free text, unless it or something around it says `x-untrusted: false`. */
export function withStringsUntrusted(whole: Schema): Schema {
  function mark(schema: Schema): Schema {
    if ('x-untrusted' in schema || isPinned(schema)) return schema
    const marked = mapSubschemas(schema, (child, keyword) => (TESTS.has(keyword) ? child : mark(child)))
    return typesOf(schema).includes('string') ? { ...marked, 'x-untrusted': true } : marked
  }
  return mapParts(whole, mark)
}

/**
 * For checking an output whose extra fields have been dropped. A field that one alternative declares stays, and must not
 * then rule out another, nor may the alternatives be too alike once they are open.
 */
export function opened(whole: Schema): Schema {
  function open(closed: Schema): Schema {
    const { oneOf, ...schema } = filterEntries(
      mapSubschemas(closed, (child, keyword) => (TESTS.has(keyword) ? child : open(child))),
      (value, keyword) => value !== false || !['additionalProperties', 'unevaluatedProperties'].includes(keyword),
    ) as Schema
    if (!oneOf) return schema
    return schema.anyOf
      ? { ...schema, allOf: [...(schema.allOf ?? []), { anyOf: oneOf }] }
      : { ...schema, anyOf: oneOf }
  }
  return mapParts(whole, open)
}

const rulesOnFields = (schema: Schema): boolean =>
  withBranches(schema).some((form) => form.$ref || 'additionalProperties' in form || 'unevaluatedProperties' in form)

function takesAnyObject(schema: Schema): boolean {
  const isAnything = (form: Schema): boolean => typesOf(form).length === 0 && !valuesOf(form)
  const forms = withBranches(schema)
  return !rulesOnFields(schema) && (forms.every(isAnything) || forms.some((form) => typesOf(form).includes('object')))
}

/** The keywords that say which fields an output has and whose its strings are. `free` marks an alternative that takes any. */
export function shapeOf(whole: Schema): Schema {
  function strip(
    { unevaluatedProperties, patternProperties, dependentSchemas, ...schema }: Schema,
    isRuled: boolean,
  ): Schema {
    const others = patternProperties
      ? { anyOf: Object.values(patternProperties) }
      : (schema.additionalProperties ?? unevaluatedProperties)
    const plain = filterEntries(schema, (_, keyword) => KEPT.has(keyword)) as Schema
    if (others !== undefined) plain.additionalProperties = others as Schema
    if (dependentSchemas && !isEmpty(dependentSchemas))
      plain.allOf = [...(plain.allOf ?? []), ...Object.values(dependentSchemas)]
    const isDecided = isRuled || others !== undefined
    return mapSubschemas(plain, (child, keyword) => {
      const stripped = strip(child, isDecided && BRANCHES.has(keyword))
      const isFree = !isDecided && (keyword === 'anyOf' || keyword === 'oneOf') && takesAnyObject(child)
      return isFree ? { ...stripped, free: true } : stripped
    })
  }
  return mapParts(whole, (part) => strip(part, false))
}
