import { Ajv, type ValidateFunction } from 'ajv'
import { Ajv2020 } from 'ajv/dist/2020.js'
import formats from 'ajv-formats'
import type { JsonObject } from '../json.js'

/** Says what is wrong with a value, if anything. With `keywords`, only those count. */
export type Validator = (value: unknown, keywords?: string[]) => string | undefined

const options = { strict: false, allErrors: true, logger: false, addUsedSchema: false, unicodeRegExp: false } as const
const unicode = { ...options, unicodeRegExp: true }
// Schemas that name no dialect are written in either, and patterns with or without the Unicode flag in mind.
const dialects = [new Ajv2020(unicode), new Ajv(unicode), new Ajv2020(options), new Ajv(options)]
for (const ajv of dialects) {
  formats.default(ajv)
  // AJV divides in binary, where 0.07 is no multiple of 0.01.
  ajv.removeKeyword('multipleOf').addKeyword({
    keyword: 'multipleOf',
    type: 'number',
    errors: false,
    error: { message: ({ schema }) => `must be a multiple of ${schema}` },
    validate(step: number, value: number) {
      const quotient = Math.abs(value / step)
      return Math.abs(quotient - Math.round(quotient)) <= Math.max(1e-9, quotient * 5e-16)
    },
  })
}

/** Without an id, AJV cannot follow a `$ref` to the root. */
const ROOT_ID = 'https://schema.invalid/root'

const compiled = new Map<string, ValidateFunction | Error>()

export function compile({ $schema: _dialect, $async: _async, ...schema }: JsonObject): ValidateFunction | Error {
  const text = JSON.stringify(schema)
  for (const ajv of dialects) {
    if (typeof compiled.get(text) === 'function') break
    try {
      compiled.set(text, ajv.compile({ $id: ROOT_ID, ...schema }))
    } catch (error) {
      if (!compiled.has(text)) compiled.set(text, error as Error)
    }
  }
  return compiled.get(text) as ValidateFunction | Error
}

/** A schema that does not compile accepts everything here. `tools.schemas` reports it. */
export function validatorFor(schema: JsonObject): Validator {
  return (value, keywords) => {
    const validate = compile(schema)
    if (validate instanceof Error || validate(value)) return undefined
    const error = validate.errors?.find(({ keyword }) => keywords?.includes(keyword) ?? true)
    return error && `${error.instancePath || 'the root'} ${error.message}`
  }
}
