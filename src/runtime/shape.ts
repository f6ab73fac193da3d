// Walks an output beside its tool's shape, for fields that the output does not declare.
import { formatPointer, type JsonObject, type Place } from '../definition/json.js'
import type { Position } from './schemas-at.js'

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

function isTrusted(position: Position, value: unknown): boolean {
  // A mark on an alternative of another type says nothing of this value.
  const type = isNested(value) ? (Array.isArray(value) ? 'array' : 'object') : 'string'
  const forms = position.schemas.filter((form) => [form.type ?? (type === 'string' ? type : [])].flat().includes(type))
  const marks = forms.map((form) => form['x-untrusted'])
  return (
    marks.includes(false) && !marks.includes(true) && !forms.some((form) => form.free && form['x-untrusted'] !== false)
  )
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
