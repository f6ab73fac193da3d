import { isObject, type JsonObject, own } from '../../json.js'
import type { Schema, Subschema } from '../../json-schema.js'
import { asSchema, typesOf } from '../../schema/walk.js'
import { fits, sampleNumber, sampleString } from './samples.js'

const MAX_DEPTH = 12
const MAX_ITEMS = 20

export const sharedNameIn = (reference: string): string => reference.slice('#/schemas/'.length)

/**
 * Arguments for an imported input, with its required fields and those that are `wanted`. Where a value of `given`
 * fits, it is used.
 */
export function exampleFor(
  input: Schema,
  shared: Record<string, Schema>,
  { given, wanted = [] }: { given?: unknown; wanted?: readonly string[] } = {},
): JsonObject {
  function valueFor(written: Subschema | undefined, hint: unknown, name: string, depth: number): unknown {
    const { $ref } = asSchema(written)
    const schema = asSchema($ref === undefined ? written : own(shared, sharedNameIn($ref)))
    if (depth > MAX_DEPTH) return null
    if (schema.anyOf) return valueFor(schema.anyOf[0], hint, name, depth + 1)
    const offered = [hint, ...((schema.examples as unknown[] | undefined) ?? []), ...(schema.enum ?? [])]
    const value = offered.find((one) => one !== null && one !== '' && fits(one, schema))
    if (schema.enum) return value ?? schema.enum[0]

    const type = typesOf(schema).find((one) => one !== 'null') ?? typesOf(schema)[0]
    if (isObject(value) || (value === undefined && type === 'object')) return objectFor(schema, value ?? {}, depth)
    if (Array.isArray(value) || (value === undefined && type === 'array')) {
      const tuple = schema.prefixItems ?? []
      const length = Math.min(
        Math.max(tuple.length, Number(schema.minItems ?? (depth > MAX_DEPTH / 2 ? 0 : 1))),
        MAX_ITEMS,
      )
      const hints: unknown[] = value ?? []
      return Array.from({ length }, (_, index) =>
        valueFor(
          tuple[index] ?? schema.items,
          hints[index] ?? (index > 0 ? another(schema.items, index) : undefined),
          name,
          depth + 1,
        ),
      )
    }
    if (value !== undefined) return value
    if (type === 'number' || type === 'integer') return sampleNumber(schema)
    if (type === 'null') return null
    return type === 'boolean' ? false : sampleString(schema, name)
  }

  function objectFor(schema: Schema, hints: JsonObject, depth: number): JsonObject {
    if (!schema.properties && !isObject(schema.additionalProperties) && depth > 0) return hints
    const names = new Set([...(schema.required ?? []), ...(depth === 0 ? wanted : [])])
    // An object with nothing in it would show nothing.
    if (names.size === 0 && depth > 0 && depth < 3) {
      const listed = Object.keys(schema.properties ?? {})
      for (const name of listed.filter((one) => Object.hasOwn(hints, one))) names.add(name)
    }
    return Object.fromEntries(
      [...names].map((name) => [name, valueFor(own(schema.properties, name), own(hints, name), name, depth + 1)]),
    )
  }

  return objectFor(input, isObject(given) ? given : {}, 0)
}

/** For a list whose items must differ. */
function another(items: Subschema | undefined, index: number): unknown {
  const schema = asSchema(items)
  return schema.enum?.[index] ?? (typesOf(schema).includes('string') ? `example${index + 1}` : index + 1)
}
