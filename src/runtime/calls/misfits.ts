import type { Validator } from '../../definition/definition.js'
import { formatPointer, type JsonObject, type Place, parsePointer, placeOf } from '../../definition/json.js'
import { hasType, type Position } from '../schemas-at.js'

export interface Misfit {
  /** Into the reply as it came. */
  pointer: string
  value: unknown
}

/** Each misfit takes one more check of the whole output, and this bounds the characters that are checked. */
const MOST_CHECKED = 100_000_000
const MOST_MISFITS = 1000

/** Mends what loses nothing: a null for a field that has no value, and an id written as a number for text or the reverse. */
function mendTypes(parent: JsonObject, position: Position): void {
  if (position.schemas.length === 0) return
  for (const [key, value] of Object.entries(parent)) {
    const below = position.at(key)
    const takes = (type: string): boolean => below.schemas.some((form) => hasType(form, type))
    const takesNumbers = (): boolean => takes('integer') || takes('number')
    if (value === null) {
      if (!Array.isArray(parent) && !takes('null') && below.schemas.some(({ type }) => type)) delete parent[key]
    } else if (typeof value === 'object') mendTypes(value as JsonObject, below)
    else if (Number.isSafeInteger(value) && takes('string') && !takesNumbers()) parent[key] = String(value)
    else if (isWholeNumber(value) && takesNumbers() && !takes('string')) parent[key] = Number(value)
  }
}

const isWholeNumber = (value: unknown): boolean => typeof value === 'string' && /^(0|-?[1-9]\d{0,14})$/.test(value)

/** The nearest item or optional field around a problem. */
function dispensableAround(output: JsonObject, pointer: string, top: Position): Place | undefined {
  for (let steps = parsePointer(pointer); steps.length > 0; steps = steps.slice(0, -1)) {
    const place = placeOf(output, formatPointer(steps))
    if (!place) return undefined
    const { schemas } = steps.slice(0, -1).reduce((position, step) => position.at(step), top)
    // In a tuple, the later items would take on another meaning.
    if (!schemas.some(({ required, prefixItems }) => prefixItems || required?.includes(place.key))) return place
  }
  return undefined
}

/** Takes values out, and says where each stood before any list had lost an item. */
function removerFrom(output: JsonObject): (place: Place) => Misfit {
  const indexes = new Map<unknown, number[]>()
  return ({ parent, key, pointer }) => {
    let holder = output
    const steps = parsePointer(pointer).map((step) => {
      const original = indexes.get(holder)?.[Number(step)] ?? step
      holder = holder[step] as JsonObject
      return original
    })
    const value = parent[key]
    if (Array.isArray(parent)) {
      if (!indexes.has(parent)) indexes.set(parent, [...parent.keys()])
      for (const list of [parent, indexes.get(parent)]) list?.splice(Number(key), 1)
    } else delete parent[key]
    return { pointer: formatPointer(steps), value }
  }
}

/**
 * An upstream has done its work by the time its reply is checked, so an item or an optional field that does not fit is
 * taken out, in place, and the rest is passed on. Undefined if that does not make the output valid.
 */
export function takeOutMisfits(
  output: JsonObject,
  top: Position,
  validate: Validator,
  size: number,
): Misfit[] | undefined {
  mendTypes(output, top)
  const remove = removerFrom(output)
  const misfits: Misfit[] = []
  while (!validate(output)) {
    // Problems of alternatives come before that of the value which fits none.
    const place = dispensableAround(output, validate.errors?.at(-1)?.instancePath ?? '', top)
    if (!place || misfits.length >= Math.min(MOST_MISFITS, MOST_CHECKED / size)) return undefined
    misfits.push(remove(place))
  }
  return misfits
}
