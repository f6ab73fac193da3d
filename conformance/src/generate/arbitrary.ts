import fc, { type Arbitrary } from 'fast-check'
import { type JsonObject, listOf } from '../json.js'
import { boundsOf, resolve, type Schema, typeOf } from '../tools/schema.js'

/** Valid JSON strings that break careless servers. Those that careful ones refuse go first, as they leave nothing. */
export const AWKWARD_TEXTS = [
  'nul\u0000 byte',
  'half \ud83d pair',
  `O'Brien said "50%_off" \\ <b>&{x}`,
  'Zoë 日本語 👩‍👧\n\tשלום',
]

const LONGEST_TEXT = 200
const DEEPEST = 5

const instants = fc.date({ min: new Date(0), max: new Date('2100-01-01'), noInvalidDate: true })
// Reserved names only: a tool may really visit or write to what it is given.
const links = fc.nat().map((number) => `https://example.invalid/${number}`)
const FORMATS: Record<string, Arbitrary<string>> = {
  uuid: fc.uuid({ version: 4 }),
  email: fc.nat().map((number) => `user${number}@example.invalid`),
  hostname: fc.constant('example.invalid'),
  ipv4: fc.constant('192.0.2.1'),
  uri: links,
  url: links,
  'date-time': instants.map((date) => date.toISOString()),
  date: instants.map((date) => date.toISOString().slice(0, 10)),
}

/** Values that mostly match the schema; filter them with a validator. `plain` keeps to required, readable ones. */
export function arbitraryFor(root: JsonObject, { plain = false } = {}): Arbitrary<unknown> {
  function build(node: unknown, depth: number): Arbitrary<unknown> {
    if (depth > 2 * DEEPEST) return fc.constant(null)
    const { anyOf, oneOf, ...schema } = resolve(node, root)
    if ('const' in schema) return fc.constant(schema.const)
    if (Array.isArray(schema.enum) && schema.enum.length > 0) return fc.constantFrom(...schema.enum)
    const branches = listOf(anyOf ?? oneOf)
    if (branches.length > 0) return fc.oneof(...branches.map((branch) => build({ allOf: [schema, branch] }, depth + 1)))
    const required = listOf(schema.required)
    switch (typeOf(schema)) {
      case 'object': {
        const optional = plain || depth >= DEEPEST ? [] : Object.keys(schema.properties ?? {})
        const fields = [...required, ...optional].map((name) => [name, build(schema.properties?.[name], depth + 1)])
        return fc.record<JsonObject, string>(Object.fromEntries(fields), {
          requiredKeys: [...new Set(required)],
          noNullPrototype: true,
        })
      }
      case 'array': {
        const minLength = Math.min(Number(schema.minItems) || 0, 100)
        const maxLength = Math.max(minLength, Math.min(Number(schema.maxItems) || 3, depth >= DEEPEST ? 0 : 3))
        return maxLength === 0 ? fc.constant([]) : fc.array(build(schema.items, depth + 1), { minLength, maxLength })
      }
      case 'integer':
      case 'number':
        return numbers(schema, plain)
      case 'boolean':
        return fc.boolean()
      case 'null':
        return fc.constant(null)
      default:
        return texts(schema, plain)
    }
  }
  try {
    return build(root, 0)
  } catch {
    // Bounds that nothing satisfies, or that are not numbers.
    return fc.constant({})
  }
}

function numbers(schema: Schema, plain: boolean): Arbitrary<number> {
  const { min = Math.min(-(2 ** 31), boundsOf(schema).max ?? 0), max = Math.max(2 ** 32, min) } = boundsOf(schema)
  if (plain || max - min < 1) return fc.constant(Math.min(Math.max(1, min), max))
  const whole = fc.integer({ min: Math.ceil(Math.max(min, -(2 ** 52))), max: Math.floor(Math.min(max, 2 ** 52)) })
  return typeOf(schema) === 'integer' ? whole : fc.oneof(whole, fc.double({ min, max, noNaN: true }))
}

/** It may end up where people read it. */
function plainText(minLength: number, maxLength: number): string {
  const text = ['conformance-test', 'test'].find(({ length }) => length <= maxLength) ?? ''
  return text.padEnd(Math.max(minLength, Math.min(1, maxLength)), 'x')
}

function texts(schema: Schema, plain: boolean): Arbitrary<string> {
  const formatted = schema.format && Object.hasOwn(FORMATS, schema.format) && FORMATS[schema.format]
  if (formatted) return formatted
  const minLength = schema.minLength ?? 0
  const maxLength = Math.max(minLength, Math.min(schema.maxLength ?? LONGEST_TEXT, LONGEST_TEXT))
  try {
    if (schema.pattern) return fc.stringMatching(new RegExp(schema.pattern, 'u'))
  } catch {
    // fast-check cannot generate from every pattern. The validator then drops what does not match.
  }
  if (plain) return fc.constant(plainText(minLength, maxLength))
  const lengths = { minLength, maxLength }
  return fc.oneof(fc.string(lengths), fc.string({ ...lengths, unit: 'grapheme' }), fc.constantFrom(...AWKWARD_TEXTS))
}
