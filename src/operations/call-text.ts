import { isObject } from '../definition/json.js'
import type { OperationCall } from './operations.js'

// JSON drops undefined and turns NaN into null. Either can lift a limit, so they cross the channel under a tag, and the
// server refuses exactly what it would refuse in the caller's own process.

const TAG = '$lintel'
const UNWRITABLE: Record<string, unknown> = {
  undefined,
  NaN: Number.NaN,
  Infinity: Number.POSITIVE_INFINITY,
  '-Infinity': Number.NEGATIVE_INFINITY,
  'Invalid Date': new Date(Number.NaN),
  // Stands for a function, a promise, a Map and the like, none of which any operation takes.
  other: Symbol('not JSON'),
}

function tagOf(value: unknown): string | undefined {
  if (value === undefined) return 'undefined'
  if (typeof value === 'number' || value instanceof Date) return Number.isFinite(+value) ? undefined : String(value)
  if (isObject(value)) return Symbol.iterator in value || value instanceof Promise ? 'other' : undefined
  return ['function', 'symbol', 'bigint'].includes(typeof value) ? 'other' : undefined
}

export function writeCall(call: OperationCall): string {
  return JSON.stringify(call, function (this: Record<string, unknown>, key, value: unknown) {
    const tag = tagOf(this[key])
    return tag === undefined ? value : { [TAG]: tag }
  })
}

/** Not a reviver, which deletes a property by returning undefined. */
function untagged(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(untagged)
  if (!isObject(value)) return value
  if (TAG in value) return UNWRITABLE[String(value[TAG])]
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, untagged(member)]))
}

export function readCall(text: string): OperationCall {
  return untagged(JSON.parse(text)) as OperationCall
}
