import { fill } from '../../definition/fill.js'
import type { JsonObject } from '../json.js'
import type { Schema } from '../json-schema.js'
import { PHRASES } from '../language.js'

/** A phrase, and the values for its placeholders. */
export type Sentence = [phrase: string | undefined, values: JsonObject]

/** Adds to a schema's description what its keywords do not say. */
export function withSentences(schema: Schema, sentences: readonly Sentence[]): Schema {
  if (sentences.length === 0) return schema
  const written = schema.description?.trim().replace(/[^.!?:]$/, '$&.')
  const added = sentences.map(([phrase, values]) => `${fill(phrase, { field: PHRASES.it, ...values })}.`)
  return { ...schema, description: [written, ...new Set(added)].filter(Boolean).join(' ') }
}
