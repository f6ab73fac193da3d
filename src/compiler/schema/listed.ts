import { isDeepStrictEqual } from 'node:util'
import type { Schema } from '../json-schema.js'
import { PHRASES } from '../language.js'
import { type Sentence, withSentences } from './sentences.js'
import { asSchema, mapSubschemas } from './walk.js'

/** What the linear-time engines of some clients, or Python's, cannot compile. */
const UNPORTABLE_PATTERN = /\(\?[<=!]|\\([1-9k]|[pPu]\{)/
/** The formats of strings that OpenAI takes, and those of numbers that Gemini takes. */
const PORTABLE_FORMATS: unknown[] = [
  ...['date', 'time', 'date-time', 'duration', 'email', 'hostname', 'ipv4', 'ipv6', 'uuid'],
  ...['int32', 'int64', 'float', 'double'],
]

/** A portable schema as `tools/list` gives it: a rule that some major client rejects is told in words. */
export function listedSchema(portable: Schema): Schema {
  const { schema, sentences } = withoutRejectedRules(portable)
  return withSentences(schema, sentences)
}

function withoutRejectedRules(portable: Schema): { schema: Schema; sentences: Sentence[] } {
  if (portable.anyOf) return ofAlternatives(portable)
  const { exclusiveMinimum, exclusiveMaximum, multipleOf, ...schema } = mapSubschemas(portable, listedSchema)
  const sentences: Sentence[] = []
  const isWhole = schema.type === 'integer'
  if (typeof exclusiveMinimum === 'number') {
    const least = isWhole ? Math.floor(exclusiveMinimum) + 1 : exclusiveMinimum
    schema.minimum = Math.max(least, Number(schema.minimum ?? least))
    sentences.push([PHRASES.exclusiveMinimum, { limit: exclusiveMinimum }])
  }
  if (typeof exclusiveMaximum === 'number') {
    const most = isWhole ? Math.ceil(exclusiveMaximum) - 1 : exclusiveMaximum
    schema.maximum = Math.min(most, Number(schema.maximum ?? most))
    sentences.push([PHRASES.exclusiveMaximum, { limit: exclusiveMaximum }])
  }
  // The official clients also divide in binary, and would throw on a result of 0.07 under 0.01.
  if (multipleOf !== undefined) sentences.push([PHRASES.multipleOf, { multipleOf }])
  if (schema.enum?.some((value) => typeof value !== 'string' || value === '')) {
    const values = schema.enum.map((value) => JSON.stringify(value)).join(', ')
    sentences.push([schema.enum.length > 1 ? PHRASES.enum : PHRASES.const, { values }])
    delete schema.enum
  }
  if (schema.pattern && UNPORTABLE_PATTERN.test(schema.pattern)) {
    sentences.push([PHRASES.quotedPattern, { pattern: schema.pattern }])
    delete schema.pattern
  }
  if (schema.format && !PORTABLE_FORMATS.includes(schema.format)) {
    sentences.push([PHRASES.format, { format: schema.format }])
    delete schema.format
  }
  return { schema, sentences }
}

/** The rules of a value that may also be null are told in its field's description, where a model looks first. */
function ofAlternatives({ anyOf = [], ...notes }: Schema): { schema: Schema; sentences: Sentence[] } {
  const forms = joinLists(anyOf.map(asSchema))
  const [only, second] = forms.filter(({ type }) => type !== 'null')
  if (!only || second) return { schema: { ...notes, anyOf: forms.map(listedSchema) }, sentences: [] }
  const { schema, sentences } = withoutRejectedRules(only)
  if (forms.length === 1) return { schema: { ...schema, ...notes }, sentences }
  return { schema: { ...notes, anyOf: forms.map((form) => (form === only ? schema : form)) }, sentences }
}

/** Alternatives that differ only in the values that they allow are one list. */
function joinLists(forms: readonly Schema[]): Schema[] {
  const joined: Schema[] = []
  for (const form of forms) {
    const twin = form.enum && joined.find((one) => one.enum && isDeepStrictEqual({ ...one, enum: form.enum }, form))
    if (twin) twin.enum = [...new Set([...(twin.enum ?? []), ...(form.enum ?? [])])]
    else joined.push({ ...form })
  }
  return joined
}
