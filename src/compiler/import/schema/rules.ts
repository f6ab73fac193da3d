// The keywords of an input that the compiler accepts. Any other that an agent should know of is told in words.

import { type JsonObject, mapValues, typeOfValue } from '../../json.js'
import type { Schema } from '../../json-schema.js'
import { PHRASES } from '../../language.js'
import { slownessOf } from '../../patterns/plan.js'
import { updateOlderDrafts } from '../../schema/older-drafts.js'
import type { Sentence } from '../../schema/sentences.js'
import { FORMATS } from '../../schema/validator.js'
import type { Level } from './level.js'
import { fits, isQuotable } from './samples.js'

const NUMBER_FORMATS = ['int32', 'int64', 'float', 'double']
/** These say nothing that the type does not. */
const IDLE_FORMATS = ['password', 'binary', 'string', 'text', 'integer', 'number', 'boolean', '']
const MAX_NOTE_LENGTH = 200
const MAX_PATTERN_LENGTH = 1000

/** Authors quote bounds as they do other values. */
function unquoted(value: unknown, keyword: string): unknown {
  const isBound = /^(min|max|exclusiveM|multipleOf)/.test(keyword)
  return isBound && typeof value === 'string' && /^-?\d+(\.\d+)?$/.test(value) ? Number(value) : value
}

export function inputRules(level: Level, types: readonly string[]): { rules: Schema; words: Sentence[] } {
  const [facts, values] = [mapValues(level.facts, unquoted), level.values]
  const rules: Schema = {}
  const words: Sentence[] = []
  const isNumber = types.includes('number') || types.includes('integer')
  const isListable = values?.every((value) => typeof value !== 'object' || value === null || isQuotable(value, 1000))
  const allowed = values && isListable ? valuesOfType(values, types) : undefined
  if (allowed?.length) rules.enum = allowed
  else {
    if (isNumber) Object.assign(rules, numberRules(facts))
    if (types.includes('string')) Object.assign(rules, sizes(facts, 'Length'))
    if (types.includes('string') && typeof facts.pattern === 'string' && facts.pattern !== '') {
      const pattern = usablePattern(facts.pattern, rules.maxLength as number | undefined)
      if (pattern !== undefined) rules.pattern = pattern
      else if (facts.pattern.length <= MAX_NOTE_LENGTH) words.push([PHRASES.quotedPattern, facts])
    }
    if (types.includes('string') && facts.contentEncoding === 'base64') rules.contentEncoding = 'base64'
    const { format } = facts
    if (typeof format === 'string' && !IDLE_FORMATS.includes(format)) {
      const suitsType = NUMBER_FORMATS.includes(format) ? isNumber : types.includes('string')
      if (FORMATS.includes(format) && suitsType) rules.format = format
      else words.push([PHRASES.unknownFormat, { format }])
    }
  }
  if (types.includes('array'))
    Object.assign(rules, sizes(facts, 'Items'), facts.uniqueItems === true && { uniqueItems: true })

  // As a `default` it would be filled in and sent, and overwrite what the upstream has.
  const usual = JSON.stringify(facts.default ?? null)
  if (!['null', '""', '[]', '{}'].includes(usual) && usual.length <= MAX_NOTE_LENGTH)
    words.push(['Default: {usual}', { usual }])
  if (facts.deprecated === true) rules.deprecated = true
  const example = [facts.example, ...[facts.examples].flat()].find(
    (one) => isQuotable(one, MAX_NOTE_LENGTH) && fits(one, { type: [...types], ...rules }),
  )
  if (example !== undefined && !rules.enum && typeof example !== 'boolean') rules.examples = [example]
  return { rules, words }
}

/** YAML often turns the values of a string's enum into numbers or booleans, and authors quote those of a number's. */
function valuesOfType(values: unknown[], types: readonly string[]): unknown[] {
  const converted = values.flatMap((value) => {
    if (types.length === 0 || fits(value, { type: [...types] })) return [value]
    if (typeof value === 'object') return []
    const others = [String(value), typeOfValue(value) === 'string' ? Number(value) : undefined]
    return others.filter((other) => fits(other, { type: [...types] })).slice(0, 1)
  })
  if (converted.length > 0 && types.includes('null')) converted.push(null)
  return [...new Map(converted.map((value) => [JSON.stringify(value), value])).values()]
}

function sizes(facts: JsonObject, of: string): Schema {
  const [least, most] = [`min${of}`, `max${of}`]
    .map((keyword) => facts[keyword])
    .map((size) => (typeof size === 'number' && Number.isSafeInteger(size) && size > 0 ? size : undefined))
  if (least && most && least > most) return {}
  return { ...(least && { [`min${of}`]: least }), ...(most && { [`max${of}`]: most }) }
}

function numberRules(facts: JsonObject): Schema {
  const bound = (inclusive: string, exclusive: string): [string, number][] => {
    const keyword = facts[exclusive] === true || typeof facts[exclusive] === 'number' ? exclusive : inclusive
    const value = typeof facts[exclusive] === 'number' ? facts[exclusive] : facts[inclusive]
    return typeof value === 'number' && Math.abs(value) <= Number.MAX_SAFE_INTEGER ? [[keyword, value]] : []
  }
  const bounds = [...bound('minimum', 'exclusiveMinimum'), ...bound('maximum', 'exclusiveMaximum')]
  const [least, most] = bounds.map(([, value]) => value)
  const { multipleOf } = facts
  return {
    ...(Number(least) > Number(most) ? {} : Object.fromEntries(bounds)),
    ...(typeof multipleOf === 'number' && multipleOf > 0 && Number.isFinite(multipleOf) && { multipleOf }),
  }
}

function usablePattern(written: string, maxLength: number | undefined): string | undefined {
  // Between slashes it is a JavaScript literal, which as a pattern would refuse every real value.
  if (written.length > MAX_PATTERN_LENGTH || /^\/\^.*\/[a-z]*$|^\/.*[$+*\]]\/[gimsu]*$/.test(written)) return undefined
  const schema = { pattern: written }
  updateOlderDrafts({ schemas: { schema } })
  try {
    new RegExp(schema.pattern, 'u')
    return slownessOf(schema.pattern, maxLength, false) ? undefined : schema.pattern
  } catch {
    return undefined
  }
}
