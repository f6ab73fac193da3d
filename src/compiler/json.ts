import type { JsonObject } from '../definition/json.js'

export { formatPointer, isObject, type JsonObject, parsePointer, typeOfValue } from '../definition/json.js'

export const isEmpty = (value: object): boolean => Object.keys(value).length === 0

/** A look-up that a name such as `constructor` cannot fool. */
export function own<Value>(record: Record<string, Value> | undefined, key: string): Value | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined
}

export function mapValues<From, To>(
  record: Record<string, From>,
  change: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]))
}

export function filterEntries<Value>(
  record: Record<string, Value>,
  keep: (value: Value, key: string) => boolean,
): Record<string, Value> {
  return Object.fromEntries(Object.entries(record).filter(([key, value]) => keep(value, key)))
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
