import { _, Ajv2020, type ValidateFunction } from 'ajv/dist/2020.js'
import { fullFormats } from 'ajv-formats/dist/formats.js'
import type { Schema } from './walk.js'

export interface CompiledSchema {
  ajv: Ajv2020
  validate: ValidateFunction
}

/**
 * Each schema has an AJV of its own, because AJV numbers the names in its code: in a shared one, a new tool would
 * change the generated code of every later tool. The spec language has already checked the schema's keywords.
 */
export function compileSchema(schema: Schema, role: 'input' | 'output'): CompiledSchema {
  const ajv = new Ajv2020({
    meta: false,
    validateSchema: false,
    strict: false,
    strictNumbers: true,
    logger: false,
    messages: false,
    ownProperties: true,
    // Without it, 0.07 is not a multiple of 0.01.
    multipleOfPrecision: 9,
    allErrors: role === 'input',
    useDefaults: role === 'input',
    formats: fullFormats,
    code: { source: true, esm: true, lines: true, formats: _`require("ajv-formats/dist/formats").fullFormats` },
  })
  // Tracking evaluated fields slows every call, and throws for some patternProperties beside a oneOf.
  ajv.opts.unevaluated = /"unevaluated(Properties|Items)":/.test(JSON.stringify(schema))
  return { ajv, validate: ajv.compile(schema) }
}
