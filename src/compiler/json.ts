import type { JsonObject } from '../definition/json.js'

export { formatPointer, isObject, type JsonObject, parsePointer, typeOfValue } from '../definition/json.js'

export const isEmpty = (value: object): boolean => Object.keys(value).length === 0

/** A look-up that a name such as `constructor` cannot fool. */
export function own<Value>(record: Record<string, Value> | undefined, key: string): Value | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined
}

/** Several times faster than `Object.fromEntries`, and a large spec has millions of keywords to copy. */
function put<Value>(record: Record<string, Value>, key: string, value: Value): void {
  if (key !== '__proto__') record[key] = value
  else Object.defineProperty(record, key, { value, enumerable: true, writable: true, configurable: true })
}

export function mapValues<From, To>(
  record: Record<string, From>,
  change: (value: From, key: string) => To,
): Record<string, To> {
  const changed: Record<string, To> = {}
  for (const key of Object.keys(record)) put(changed, key, change(record[key] as From, key))
  return changed
}

export function filterEntries<Value>(
  record: Record<string, Value>,
  keep: (value: Value, key: string) => boolean,
): Record<string, Value> {
  const kept: Record<string, Value> = {}
  for (const key of Object.keys(record)) if (keep(record[key] as Value, key)) put(kept, key, record[key] as Value)
  return kept
}

/** A copy without `undefined` values, and in which no two places share an object. */
export const plainCopy = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value))

/** The values at a path, in which `*` stands for every array item. */
export function valuesAt(value: unknown, [step, ...rest]: readonly (string | number)[]): unknown[] {
  if (step === undefined) return [value]
  if (step === '*' && Array.isArray(value)) return value.flatMap((item) => valuesAt(item, rest))
  if (typeof value !== 'object' || value === null || !Object.hasOwn(value, step)) return []
  return valuesAt((value as JsonObject)[step], rest)
}
