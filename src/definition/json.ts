export type JsonObject = Record<string, unknown>

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

export const typeOfValue = (value: unknown): string =>
  value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value

/** Half of a surrogate pair, as a cut emoji leaves, becomes U+FFFD: strict parsers refuse a whole message that has one. */
export function wellFormedJson(value: unknown): string {
  const json = JSON.stringify(value)
  // Whole pairs are written as they are, so each such escape is a half, unless its backslash is itself escaped.
  return json.includes('\\ud') ? json.replace(/\\(\\|ud[89a-f]..)/g, (all) => (all.length > 2 ? '\ufffd' : all)) : json
}

/** Stops at the limit, so the recursion is as shallow as the limit is. */
export function isDeeperThan(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return false
  if (depth === 0) return true
  if (Array.isArray(value)) return value.some((member) => isDeeperThan(member, depth - 1))
  for (const key in value) if (isDeeperThan((value as JsonObject)[key], depth - 1)) return true
  return false
}

export function parsePointer(pointer: string): string[] {
  const steps = pointer.split('/').slice(1)
  return pointer.includes('~') ? steps.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~')) : steps
}

function pointerStep(key: string): string {
  return `/${/[~/]/.test(key) ? key.replaceAll('~', '~0').replaceAll('/', '~1') : key}`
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

/** Each problem below a key repeats it in its pointer, so reading them all could cost the square of the input. */
export const LONGEST_POINTER_FOLLOWED = 256

/** The place that a validator's problem names. Here `*` is a key like any other. */
export function placeOf(value: unknown, pointer: string): Place | undefined {
  if (pointer.length > LONGEST_POINTER_FOLLOWED) return undefined
  let place: Place | undefined
  for (const key of parsePointer(pointer)) {
    const parent = place ? place.parent[place.key] : value
    if (typeof parent !== 'object' || parent === null || !Object.hasOwn(parent, key)) return undefined
    place = { parent: parent as JsonObject, key, pointer }
  }
  return place
}

/** Every place that these steps lead to. `*` stands for all items or properties. */
export function placesAt(root: unknown, steps: readonly string[], rootPointer = ''): Place[] {
  const places: Place[] = []
  function visit(value: unknown, depth: number, above: string): void {
    const step = steps[depth]
    if (step === undefined || typeof value !== 'object' || value === null) return
    const parent = value as JsonObject
    for (const key of step === '*' ? Object.keys(parent) : Object.hasOwn(parent, step) ? [step] : []) {
      const pointer = above + pointerStep(key)
      if (depth === steps.length - 1) places.push({ parent, key, pointer })
      else visit(parent[key], depth + 1, pointer)
    }
  }
  visit(root, 0, rootPointer)
  return places
}
