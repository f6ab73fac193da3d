import type { CallStep } from '../../definition/scenarios.js'
import type { CallError } from '../../server/agent.js'
import { asText, matches, valuesAt } from './values.js'

const LONGEST_SHOWN = 2000
const ESCAPED: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>' }

export function shown(...values: unknown[]): string {
  const text = values.map((value) => JSON.stringify(value)).join(', ') || 'nothing'
  return text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}...` : text
}

export const unmet = (expected: string, received: string): Error => new Error(`Expected ${expected}.\nGot ${received}.`)

export const shownRefusal = ({ code, message }: CallError): string => `the refusal ${code}: ${shown(message)}`

const placeOf = (pointer: string): string => (pointer ? `at ${pointer}` : 'as the result')

export function someValuesAt(result: unknown, pointer: string): unknown[] {
  const values = valuesAt(result, pointer)
  if (values.length === 0) throw unmet(`a value ${placeOf(pointer)}`, `none in ${shown(result)}`)
  return values
}

export function assertResult(result: unknown, { expect = {}, lacks = {}, absent = [] }: Partial<CallStep>): void {
  for (const [pointer, expected] of Object.entries(expect)) {
    const values = valuesAt(result, pointer)
    if (values.some((value) => matches(value, expected))) continue
    throw unmet(`${shown(expected)} ${placeOf(pointer)}`, values.length ? shown(...values) : `none in ${shown(result)}`)
  }
  for (const [pointer, unwanted] of Object.entries(lacks)) {
    const found = valuesAt(result, pointer).filter((value) => matches(value, unwanted))
    if (found.length > 0) throw unmet(`no ${shown(unwanted)} ${placeOf(pointer)}`, shown(...found))
  }
  for (const pointer of absent) {
    const found = valuesAt(result, pointer)
    if (found.length > 0) throw unmet(`nothing ${placeOf(pointer)}`, shown(...found))
  }
}

const unfenced = (sentence: string): string =>
  sentence.replace(/<untrusted>([^<]*)<\/untrusted>/g, (_, text: string) =>
    text.replace(/&(amp|lt|gt);/g, (entity) => ESCAPED[entity] as string),
  )

/** `template` is the code's sentence. A placeholder that `says` leaves out may stand for anything. */
export function assertSays(refusal: CallError, template: string, says: NonNullable<CallStep['says']>): void {
  const literally = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
  const pattern = template.split(/\{([A-Za-z]\w*)\}/).map((part, index) => {
    if (index % 2 === 0) return literally(part)
    return Object.hasOwn(says, part) ? literally(asText(says[part])) : '.*'
  })
  if (new RegExp(`^${pattern.join('')}$`, 's').test(unfenced(refusal.message))) return
  throw unmet(`${shown(says)} in the sentence ${shown(template)}`, shownRefusal(refusal))
}
