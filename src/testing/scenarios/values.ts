import { isObject, type JsonObject, parsePointer } from '../../definition/json.js'
import { mapStrings, type Placeholder, piecesOf, solePlaceholder } from '../../definition/scenarios.js'

/** What a run has kept so far, `unique` included. */
export type Kept = Map<string, unknown>

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }
const NEAR_MS = 2 * UNIT_MS.m

export const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value))

/** A copy with its placeholders filled in. A kept value that looks like one stays text. */
export function filled<Value>(value: Value, kept: Kept, now: number, { isExpected = false } = {}): Value {
  function valueFor({ written, name, amount, unit = 's' }: Placeholder): unknown {
    if (name === 'now') return new Date(now + (amount ?? 0) * UNIT_MS[unit]).toISOString()
    const found = kept.get(name)
    if (amount === undefined) return found
    if (typeof found !== 'number') throw new Error(`${written} needs a number, and ${name} is ${asText(found)}.`)
    return found + amount
  }
  return mapStrings(value, (text) => {
    const sole = solePlaceholder(text)
    if (sole) return isExpected && sole.name === 'now' ? new Date(valueFor(sole) as string) : valueFor(sole)
    return piecesOf(text)
      .map((piece) => (typeof piece === 'string' ? piece : asText(valueFor(piece))))
      .join('')
  }) as Value
}

export function valuesAt(result: unknown, pointer: string): unknown[] {
  const below = (value: unknown, step: string): unknown[] => {
    if (Array.isArray(value)) return value.filter((_, index) => step === '*' || step === String(index))
    return isObject(value) && Object.hasOwn(value, step) ? [value[step]] : []
  }
  return parsePointer(pointer).reduce<unknown[]>((found, step) => found.flatMap((one) => below(one, step)), [result])
}

/** An object may have more keys than are expected, and a list may not have more items. A time need only be near. */
export function matches(value: unknown, expected: unknown): boolean {
  if (expected instanceof Date) return Math.abs(Date.parse(String(value)) - expected.getTime()) <= NEAR_MS
  if (Array.isArray(expected)) {
    const isAsLong = Array.isArray(value) && value.length === expected.length
    return isAsLong && expected.every((item, index) => matches(value[index], item))
  }
  if (!isObject(expected)) return value === expected
  const has = (object: JsonObject, key: string): boolean =>
    Object.hasOwn(object, key) && matches(object[key], expected[key])
  return isObject(value) && Object.keys(expected).every((key) => has(value, key))
}
