import { parseWithoutRounding } from '../store/exact-json.js'

export type JsonObject = Record<string, unknown>

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** An integer that a number would round is read as Infinity, which no check of arguments lets through. */
export function parseCallersJson(text: string): unknown {
  return parseWithoutRounding(text, () => '1e999')
}

/** Stops at the limit, so the recursion is as shallow as the limit is. */
export function isDeeperThan(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return false
  if (depth === 0) return true
  return (Array.isArray(value) ? value : Object.values(value)).some((member) => isDeeperThan(member, depth - 1))
}

export function parsePointer(pointer: string): string[] {
  return pointer
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'))
}

function pointerStep(key: string): string {
  return `/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`
}

export function formatPointer(steps: readonly (string | number)[]): string {
  return steps.map((step) => pointerStep(String(step))).join('')
}

/** A value's position, through which it can be read or replaced. */
export interface Place {
  parent: JsonObject
  key: string
  pointer: string
}

/** Every place that these steps lead to. `*` stands for all items or properties. */
export function placesAt(value: unknown, steps: readonly string[], pointer = ''): Place[] {
  const [step, ...rest] = steps
  if (step === undefined || typeof value !== 'object' || value === null) return []
  const parent = value as JsonObject
  const keys = step === '*' ? Object.keys(parent) : Object.hasOwn(parent, step) ? [step] : []
  return keys.flatMap((key) =>
    rest.length === 0
      ? { parent, key, pointer: pointer + pointerStep(key) }
      : placesAt(parent[key], rest, pointer + pointerStep(key)),
  )
}
