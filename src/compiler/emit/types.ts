import { filterEntries, isEmpty } from '../json.js'
import type { Schema } from '../json-schema.js'
import { asSchema, mapSubschemas, partName, partsOf, typesOf } from '../schema/walk.js'
import { commentText } from './print.js'

const ROOT = 'AllTypes'
const UNKNOWN = 'unknown'
const SHAPING = new Set([
  ...['type', 'enum', 'const', 'description', 'properties', 'required', 'additionalProperties'],
  ...['items', 'prefixItems', 'allOf', 'anyOf', 'oneOf'],
])

/** One exported type for each named schema, all from a single run: the formatter is slow to start. */
export async function declareTypes(schemas: Record<string, Schema>): Promise<string> {
  if (isEmpty(schemas)) return ''
  const { compile } = await import('json-schema-to-typescript')
  // Each part of a recursive schema is a type too, whose name begins with the whole's.
  const named = Object.entries(schemas).flatMap(([whole, schema]) =>
    Object.entries({ '': schema, ...partsOf(schema) }).map(([part, form]) => [
      whole + part,
      { ...forTypes(form, whole), title: whole + part },
    ]),
  )
  const properties = Object.fromEntries(named)
  const code = await compile({ type: 'object', properties, additionalProperties: false } as never, ROOT, {
    bannerComment: '',
    style: { printWidth: 120, semi: false, singleQuote: true, bracketSpacing: true },
  })
  return code
    .replace(new RegExp(`^export interface ${ROOT} \\{[^}]*\\}\\n`, 'm'), '')
    .replaceAll(/^(\}|export .*\{\})\n(?=\S)/gm, '$1\n\n')
    .trim()
}

/** The input as a handler sees it. AJV fills defaults in through `properties`, `items` and `allOf` only. */
export function withDefaultsFilled(schema: Schema): Schema {
  const filled = mapSubschemas(schema, (child, keyword) =>
    ['anyOf', 'oneOf', 'not', 'if'].includes(keyword) ? child : withDefaultsFilled(child),
  )
  const defaulted = Object.keys(filterEntries(schema.properties ?? {}, (field) => 'default' in asSchema(field)))
  return defaulted.length > 0
    ? { ...filled, required: [...new Set([...(schema.required ?? []), ...defaulted])] }
    : filled
}

/** Keeps the keywords that shape a type, in the draft-04 form that json-schema-to-typescript reads. */
function forTypes(full: Schema, whole: string): Schema {
  const { prefixItems, allOf, anyOf, oneOf, ...schema } = mapSubschemas(
    filterEntries(full, (_, keyword) => SHAPING.has(keyword)),
    (child) => forTypes(child, whole),
  )
  const { description, ...own }: Schema = schema
  if (full.$ref) return { tsType: whole + partName(full.$ref), description: description && commentText(description) }
  if (full.patternProperties) own.additionalProperties = true
  if (full.unevaluatedProperties === false) own.additionalProperties ??= false
  if (prefixItems) {
    const rest = own.items ?? true
    Object.assign(own, { items: prefixItems, minItems: full.minItems ?? 0, additionalItems: rest })
    if (rest === false) own.maxItems = prefixItems.length
  }

  // A branch such as { required: [a] } has no type of its own, and would turn the whole into an open record.
  const isTyped = (branch: unknown): boolean =>
    ['type', 'enum', 'const', 'properties', 'anyOf', 'allOf'].some((key) => key in Object(branch)) ||
    (asSchema(branch as Schema).tsType ?? UNKNOWN) !== UNKNOWN
  const isPart = own.properties !== undefined
  const asPart = (branch: unknown): Schema =>
    isPart ? { additionalProperties: false, ...(branch as Schema) } : (branch as Schema)
  const unions = [anyOf, oneOf].flatMap((forms) => (forms?.every(isTyped) ? [{ anyOf: forms.map(asPart) }] : []))
  const parts = [...(allOf ?? []).filter(isTyped).map(asPart), ...unions]
  if (parts.length > 0 && (isPart || typesOf(own).length === 0 || unions.length === 0))
    parts.unshift(...[own].filter(isTyped))
  // Left to itself, the library takes a schema that names no type for an object.
  const isAnything = !isTyped(own) && !own.items && own.additionalProperties === undefined
  const type = parts.length > 1 ? { allOf: parts } : (parts[0] ?? (isAnything ? { tsType: UNKNOWN } : own))
  return description ? { ...type, description: commentText(description) } : type
}
