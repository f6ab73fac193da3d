import type { Validator } from '../../definition/definition.js'
import { formatPointer, isObject, type JsonObject, parsePointer, placeOf } from '../../definition/json.js'
import { hasType, type Position } from '../schemas-at.js'

export interface Misfit {
  pointer: string
  value: unknown
}

/** Each misfit takes one more check of the whole output, and this bounds the characters that are checked. */
const MOST_CHECKED = 100_000_000
const MOST_MISFITS = 1000

/** Many APIs write null for a field that has no value. Leaving it out says the same. */
function dropNulls(value: unknown, position: Position): void {
  if (typeof value !== 'object' || value === null || position.schemas.length === 0) return
  for (const [key, member] of Object.entries(value)) {
    const below = position.at(key)
    const typed = below.schemas.filter(({ type }) => type !== undefined)
    const isNeedless =
      member === null && isObject(value) && typed.length > 0 && !typed.some((form) => hasType(form, 'null'))
    if (isNeedless) delete value[key]
    else dropNulls(member, below)
  }
}

/** The nearest field around a problem that the output can do without. A list never loses an item. */
function optionalFieldAround(output: JsonObject, pointer: string, top: Position): string | undefined {
  for (let steps = parsePointer(pointer); steps.length > 0; steps = steps.slice(0, -1)) {
    const place = placeOf(output, formatPointer(steps))
    if (!place || (Array.isArray(place.parent) && isObject(place.parent[place.key]))) return undefined
    const { schemas } = steps.slice(0, -1).reduce((position, step) => position.at(step), top)
    if (!Array.isArray(place.parent) && !schemas.some(({ required }) => required?.includes(place.key)))
      return place.pointer
  }
  return undefined
}

/**
 * An upstream has done its work by the time its reply is checked, so an optional value that does not fit is taken out, in
 * place, and the rest is passed on. Undefined if that does not make the output valid.
 */
export function takeOutMisfits(
  output: JsonObject,
  top: Position,
  validate: Validator,
  size: number,
): Misfit[] | undefined {
  dropNulls(output, top)
  const misfits: Misfit[] = []
  while (!validate(output)) {
    // Problems of alternatives come before that of the value which fits none.
    const pointer = optionalFieldAround(output, validate.errors?.at(-1)?.instancePath ?? '', top)
    const place = pointer === undefined ? undefined : placeOf(output, pointer)
    if (!place || misfits.length >= Math.min(MOST_MISFITS, MOST_CHECKED / size)) return undefined
    misfits.push({ pointer: place.pointer, value: place.parent[place.key] })
    delete place.parent[place.key]
  }
  return misfits
}
