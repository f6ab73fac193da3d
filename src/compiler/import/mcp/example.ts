import { isObject, type JsonObject } from '../../json.js'
import type { Schema } from '../../json-schema.js'
import { exampleFor } from '../schema/example.js'

export function exampleOf(input: Schema, written: JsonObject): JsonObject {
  return exampleFor(input, {}, { given: [written.examples].flat().find(isObject) })
}
