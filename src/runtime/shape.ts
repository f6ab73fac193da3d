// Walks an output beside its tool's shape, for fields that the output does not declare.
import { formatPointer, type JsonObject, type Place } from '../definition/json.js'
import { WORDLESS_FORMATS } from '../definition/upstreams.js'
import { hasType, type Position, type Schema } from './schemas-at.js'

/** The characters of times, durations, UUIDs and IP addresses. */
const WORDLESS = /^[\da-f:.+TZPYMWHS-]{0,45}$/i

const isFree = ({ schemas }: Position): boolean => schemas.length === 0 || schemas.some(({ free }) => free)
const isNested = (value: unknown): value is JsonObject => typeof value === 'object' && value !== null

function isClosed({ schemas }: Position): boolean {
  const others = schemas.map(({ additionalProperties }) => additionalProperties)
  return others.includes(false) && !others.some(Boolean)
}

/** In place. */
export function dropUndeclared(value: unknown, position: Position): void {
  if (!isNested(value) || (!Array.isArray(value) && isFree(position))) return
  const dropsOthers = !Array.isArray(value) && isClosed(position)
  for (const key of Object.keys(value)) {
    if (dropsOthers && !position.names(key)) delete value[key]
    else if (isNested(value[key])) dropUndeclared(value[key], position.at(key))
  }
}

/** The value is looked at too, since it may have passed by another alternative than the one that pins it down. */
function pins({ enum: values, const: only, format }: Schema, text: string): boolean {
  return only === text || values?.includes(text) === true || (WORDLESS_FORMATS.includes(format) && WORDLESS.test(text))
}

function isTrusted({ schemas }: Position, value: unknown): boolean {
  const type = typeof value === 'string' ? 'string' : Array.isArray(value) ? 'array' : 'object'
  // A mark on an alternative of another type says nothing of this value.
  const marks = schemas.filter((form) => !form.type || hasType(form, type)).map((form) => form['x-untrusted'])
  if (marks.includes(true)) return false
  return marks.includes(false) || (typeof value === 'string' && schemas.some((form) => pins(form, value)))
}

/** Every string that the shape does not vouch for. */
export function unvouchedStrings(output: JsonObject, top: Position): Place[] {
  const places: Place[] = []
  function visit(parent: JsonObject, position: Position, above: string): void {
    for (const [key, value] of Object.entries(parent)) {
      if ((typeof value !== 'string' && !isNested(value)) || isTrusted(position.at(key), value)) continue
      const pointer = above + formatPointer([key])
      if (isNested(value)) visit(value, position.at(key), pointer)
      else places.push({ parent, key, pointer })
    }
  }
  if (!isTrusted(top, output)) visit(output, top, '')
  return places
}
