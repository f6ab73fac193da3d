// Values that fit a string's or a number's schema.
import { isDeepStrictEqual } from 'node:util'
import { fullFormats } from 'ajv-formats/dist/formats.js'
import { isDeeperThan } from '../../../definition/json.js'
import { own, typeOfValue } from '../../json.js'
import type { Schema } from '../../json-schema.js'
import { tableFor } from '../../patterns/plan.js'
import { compileSchema } from '../../schema/validator.js'
import { typesOf } from '../../schema/walk.js'
import { matchOf } from './pattern-sample.js'

const MAX_LENGTH = 5000
const MAX_DEPTH = 8
const BY_FORMAT: Record<string, string> = {
  date: '2030-01-15',
  time: '09:30:00Z',
  'iso-time': '09:30:00Z',
  'date-time': '2030-01-15T09:30:00Z',
  'iso-date-time': '2030-01-15T09:30:00Z',
  duration: 'PT1H',
  email: 'name@example.com',
  hostname: 'example.com',
  ipv4: '192.0.2.1',
  ipv6: '2001:db8::1',
  uri: 'https://example.com/',
  url: 'https://example.com/',
  uuid: '3fa85f64-5717-4562-b3fc-2c963f66afa6',
  byte: 'ZXhhbXBsZQ==',
  'json-pointer': '/example',
  'relative-json-pointer': '0/example',
}

/** Whether somebody else's example is small, and has no key that a spec cannot hold. */
export function isQuotable(value: unknown, most: number): boolean {
  if (value == null || isDeeperThan(value, MAX_DEPTH)) return false
  const text = JSON.stringify(value)
  return text.length <= most && !/"(__proto__|<<|\$ref)":|\\u[0d]/.test(text)
}

/** Judges a value by its type and by the rules for strings and numbers. It does not look inside a list or a map. */
export function fits(value: unknown, schema: Schema): boolean {
  const types = typesOf(schema)
  const isOfType = types.includes(typeOfValue(value)) || (types.includes('integer') && Number.isInteger(value))
  if (value === undefined || (types.length > 0 && !isOfType)) return false
  if (schema.enum) return schema.enum.some((one) => isDeepStrictEqual(one, value))
  const limit = (keyword: string): number => Number(schema[keyword])
  if (typeof value === 'number') {
    const isBelow = value < limit('minimum') || value <= limit('exclusiveMinimum')
    const isAbove = value > limit('maximum') || value >= limit('exclusiveMaximum')
    const isOffStep = schema.multipleOf !== undefined && !Number.isInteger(value / limit('multipleOf'))
    return Math.abs(value) <= Number.MAX_SAFE_INTEGER && !isBelow && !isAbove && !isOffStep && hasFormat(value, schema)
  }
  if (typeof value !== 'string') return true
  const { length } = [...value]
  if (length < limit('minLength') || length > limit('maxLength') || !hasFormat(value, schema)) return false
  const { pattern } = schema
  if (pattern === undefined) return true
  // A pattern that needs a table could keep RegExp busy for years.
  if (tableFor(pattern)) return compileSchema({ type: 'string', pattern }, 'output').validate(value)
  return new RegExp(pattern, 'u').test(value)
}

function hasFormat(value: string | number, { format }: Schema): boolean {
  const rule = own<unknown>(fullFormats, String(format))
  const { validate = rule, type = 'string' } = Object(rule) as { validate?: unknown; type?: string }
  if (type !== typeof value) return true
  if (validate instanceof RegExp) return validate.test(String(value))
  return typeof validate !== 'function' || validate(value)
}

export function sampleString(schema: Schema, name: string): string {
  const least = Math.min(Number(schema.minLength ?? 1), MAX_LENGTH)
  const most = Number(schema.maxLength ?? MAX_LENGTH)
  const hinted = /e-?mail$/i.test(name) ? 'email' : /ur[il]$/i.test(name) ? 'uri' : ''
  const format = schema.contentEncoding === 'base64' ? 'byte' : String(schema.format ?? hinted)
  const plain = 'example'.padEnd(least, 'x').slice(0, most)
  const usual = [own(BY_FORMAT, format), plain].find((one) => fits(one, schema))
  if (usual !== undefined || schema.pattern === undefined) return usual ?? plain
  for (const repeats of [1, least, Math.ceil(least / 2), 0, 2, 3, 4, 8]) {
    const match = matchOf(schema.pattern, repeats)
    const fitting = [match, match.padEnd(least, match.at(-1))].find((one) => one !== '' && fits(one, schema))
    if (fitting !== undefined) return fitting
  }
  return plain
}

export function sampleNumber(schema: Schema): number {
  const least = Number(schema.minimum ?? schema.exclusiveMinimum)
  const most = Number(schema.maximum ?? schema.exclusiveMaximum)
  const step = Number(schema.multipleOf ?? 1)
  const above = Math.ceil(least / step) * step
  const below = Math.floor(most / step) * step
  return [1, step, above, above + step, below, below - step, (least + most) / 2].find((one) => fits(one, schema)) ?? 1
}
