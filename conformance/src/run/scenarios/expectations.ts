import type { Contract } from '../../config/contract.js'
import { asText, filled, type Kept } from '../../config/placeholders.js'
import type { Step } from '../../config/scenarios.js'
import { isObject, valueAt, valuesAt } from '../../json.js'
import { demand } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { isDeclined, outputOf, resultIn, wordsOf } from '../../wire/messages.js'
import { fenced, hasCode, saysExactly, sentenceFor, withoutFences } from '../../wire/sentences.js'

const LONGEST_SHOWN = 300
const PLAIN_WORD = /^[\p{L}\p{N}_.:@+-]{0,64}$/u
/** Room for a slow call, and for the two machines' clocks. */
const NEAR_MS = 120_000

/** An object may have more keys than are expected. A list may not have more items. */
export function matches(value: unknown, expected: unknown): boolean {
  if (expected instanceof Date) return Math.abs(Date.parse(String(value)) - expected.getTime()) <= NEAR_MS
  if (Array.isArray(expected)) {
    const isAsLong = Array.isArray(value) && value.length === expected.length
    return isAsLong && expected.every((item, index) => matches(value[index], item))
  }
  if (!isObject(expected)) return value === expected
  return isObject(value) && Object.entries(expected).every(([key, child]) => matches(valueAt(value, [key]), child))
}

export function outputsAt(reply: Reply, pointer: string): unknown[] {
  return valuesAt(resultIn(reply)?.structuredContent ?? withoutFences(outputOf(reply)), pointer)
}

function shown(values: unknown[]): string {
  const text = values.map((value) => JSON.stringify(value)).join(', ') || 'nothing there'
  return text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}...` : text
}

const placeOf = (pointer: string): string => (pointer ? `at ${pointer}` : 'as the result')

/** Keeps what the step names, and then holds the result to it. */
export function judgeResult(step: Step, reply: Reply, kept: Kept): void {
  for (const [name, pointer] of Object.entries(step.keep ?? {})) {
    const [value] = outputsAt(reply, pointer)
    demand(value !== undefined, `a value ${placeOf(pointer)}`, reply)
    kept.set(name, value)
  }
  for (const [pointer, expected] of Object.entries(filled(step.expect ?? {}, kept, true))) {
    const values = outputsAt(reply, pointer)
    const holds = values.some((value) => matches(value, expected))
    demand(holds, `${shown([expected])} ${placeOf(pointer)}`, reply, shown(values))
  }
  for (const [pointer, unwanted] of Object.entries(filled(step.lacks ?? {}, kept, true))) {
    const found = outputsAt(reply, pointer).filter((value) => matches(value, unwanted))
    demand(found.length === 0, `no ${shown([unwanted])} ${placeOf(pointer)}`, reply, shown(found))
  }
  for (const pointer of step.absent ?? []) {
    const found = outputsAt(reply, pointer)
    demand(found.length === 0, `nothing ${placeOf(pointer)}`, reply, shown(found))
  }
}

export function judgeRefusal(contract: Contract, reply: Reply, code: string, says: Record<string, unknown> = {}): void {
  demand(isDeclined(reply) && hasCode(contract, reply, code) !== false, `a refusal with ${code}`, reply)
  const sentence = sentenceFor(contract, code)
  if (sentence === undefined) return
  const values = Object.fromEntries(Object.entries(says).map(([name, value]) => [name, asText(value)]))
  const given = Object.entries(values).map(([name, value]) => `, with ${value} for {${name}}`)
  demand(saysExactly(wordsOf(reply), sentence, values), `the sentence "${sentence}"${given.join('')}`, reply)
  // What a handler puts into a sentence came from somebody else.
  const marksText = Object.values(contract.tools).some(({ untrusted }) => untrusted?.length)
  for (const value of marksText && Object.hasOwn(contract.errors, code) ? Object.values(values) : []) {
    demand(PLAIN_WORD.test(value) || wordsOf(reply).includes(fenced(value)), `${fenced(value)} in the sentence`, reply)
  }
}
