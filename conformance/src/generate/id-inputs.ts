import { snakeCased } from '../guess/names.js'
import { type JsonObject, type Path, placesOf, pointerTo, withValue } from '../json.js'
import { resolve, type Slot, slotsOf, typeOf } from '../tools/schema.js'
import type { Tool } from '../tools/tool.js'

/** A place in a tool's input that looks like an id, or a list of them. */
export interface IdInput {
  path: Path
  /** As `ids` would have it. */
  pointer: string
  isList: boolean
  /** The resource that its name spells out. */
  resource?: string
}

const ID_WORD = /_(uu)?ids?$/
const DEEPEST = 3

/** `parentNoteId` and `parent-note-id` are both `_parent_note_id`. */
function spelled(name: string): string {
  return `_${snakeCased(name)}`
}

/** The example's slots, and those inside the optional objects and lists of objects that it leaves out. */
function slotsWithin(tool: Tool, example: JsonObject, depth = 0): Slot[] {
  const slots = slotsOf(example, tool.input)
  const opened = slots.reduce((input, { path, schema, value }) => {
    const isList = typeOf(schema) === 'array'
    const holdsObjects = typeOf(isList ? resolve(schema.items, tool.input) : schema) === 'object'
    return value === undefined && holdsObjects ? withValue(input, path, isList ? [{}] : {}) : input
  }, example)
  return opened === example || depth === DEEPEST ? slots : slotsWithin(tool, opened, depth + 1)
}

/** The inputs that look like ids, by their name or their format, and that the tool's `ids` leaves out. */
export function idInputsOf(tool: Tool, resources: string[]): IdInput[] {
  const longestFirst = resources.toSorted((a, b) => b.length - a.length)
  return slotsWithin(tool, tool.example ?? {}).flatMap(({ path, schema }): IdInput[] => {
    const name = path.at(-1)
    if (typeof name !== 'string' || name === 'idempotencyKey') return []
    const isList = typeOf(schema) === 'array'
    const leaf = isList ? resolve(schema.items, tool.input) : schema
    if (!['string', 'integer', 'number'].includes(typeOf(leaf) ?? '') || leaf.enum) return []

    const words = spelled(name)
    const named = ID_WORD.test(words)
    const isBareResource = resources.some((resource) => words.replace(/s$/, '') === spelled(resource))
    if (!named && !isBareResource && leaf.format !== 'uuid') return []
    const place = isList ? [...path, 0] : path
    if (Object.keys(tool.ids).some((at) => placesOf(tool.example, at).map(String).includes(String(place)))) return []

    const stem = words.replace(ID_WORD, '')
    const resource = named ? longestFirst.find((resource) => stem.endsWith(spelled(resource))) : undefined
    const pointer = pointerTo(place.map((step) => (typeof step === 'number' ? '*' : step)))
    return [{ path, pointer, isList, resource }]
  })
}
