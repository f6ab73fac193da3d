import { ADDED_OUTPUTS } from '../../definition/added-fields.js'
import type { Validator } from '../../definition/definition.js'
import { fill } from '../../definition/fill.js'
import { isObject, type JsonObject, placeOf, wellFormedJson } from '../../definition/json.js'
import { dropUndeclared } from '../shape.js'
import type { Tool } from '../tools.js'
import { fence } from '../untrusted.js'
import { fitDates } from './dates.js'
import { type Misfit, takeOutMisfits } from './misfits.js'

export interface CheckedOutput {
  json: string
  structuredContent: JsonObject
  misfits: readonly Misfit[]
}

/** Names places and types only: the values are the caller's data, and this is logged. */
function outputProblem(output: JsonObject | null, validate: Validator): string {
  if (output === null) return 'The handler returned nothing. Return the output, or throw what refuse() makes.'
  const { instancePath = '', keyword, params } = validate.errors?.[0] ?? {}
  const problem = `The output breaks its schema at "${instancePath}": ${keyword} ${JSON.stringify(params)}`
  if (params?.format === 'date') return `${problem}. If it is a timestamp, cast it to date in the zone that you mean.`
  const place = placeOf(output, instancePath)
  const isTextForNumber =
    keyword === 'type' && /number|integer/.test(String(params?.type)) && typeof place?.parent[place.key] === 'string'
  return isTextForNumber
    ? `${problem}. It is a string, as bigint and numeric columns are: cast to int or float8.`
    : problem
}

/** Undefined if the output cannot be made to fit. */
function mend(output: JsonObject, tool: Tool, validate: Validator, size: number): Misfit[] | undefined {
  if (tool.rule.upstream && tool.shape) return takeOutMisfits(output, tool.shape, validate, size)
  return fitDates(output, tool.outputSchema, validate) ? [] : undefined
}

/** Throws when the output breaks the tool's schema. */
export function checkedOutput(tool: Tool, output: unknown, validate: Validator): CheckedOutput {
  // What is checked is what the client will get: a Date as its string, and NaN as null.
  let json = wellFormedJson(output ?? null)
  const structuredContent = JSON.parse(json) as JsonObject
  if (tool.shape && tool.rule.dropsExtraOutput && isObject(structuredContent)) {
    for (const field of ADDED_OUTPUTS) delete structuredContent[field]
    const hadFields = Object.keys(structuredContent).length > 0
    dropUndeclared(structuredContent, tool.shape)
    json = JSON.stringify(structuredContent)
    // Some APIs report a failure with 200 and another body, which must not look like an empty success.
    const isStrange = tool.rule.upstream && hadFields && json === '{}' && tool.shape.namesAny
    if (isStrange && validate(structuredContent))
      return { json, structuredContent, misfits: [{ pointer: '', value: {} }] }
  }
  if (validate(structuredContent)) return { json, structuredContent, misfits: [] }

  const misfits = isObject(structuredContent) && mend(structuredContent, tool, validate, json.length)
  if (!misfits) throw new Error(outputProblem(structuredContent, validate))
  return { json: JSON.stringify(structuredContent), structuredContent, misfits }
}

/** An object may hold fields that the spec does not declare, so only plain values are shown. */
function quoted(misfits: readonly Misfit[]): string {
  const isPlain = (value: unknown): boolean => [value].flat().every((part) => typeof part !== 'object' || part === null)
  return JSON.stringify(
    Object.fromEntries(misfits.map(({ pointer, value }) => [pointer, isPlain(value) ? value : '…'])),
  )
}

export function noteOn(misfits: readonly Misfit[], phrases: Record<string, string>): string {
  return misfits[0]?.pointer === ''
    ? fill(phrases.allLeftOut, {})
    : fill(phrases.leftOut, { values: fence(quoted(misfits)) })
}
