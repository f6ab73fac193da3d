import { isObject, type JsonObject, listOf, placesOf, pointerTo, valueAt, withValue } from '../json.js'
import { boundsOf, isFreeText, type Slot, slotsOf, typeOf } from '../tools/schema.js'
import type { Tool } from '../tools/tool.js'
import { AWKWARD_TEXTS } from './arbitrary.js'

export interface InvalidInput {
  kind: string
  flaw: string
  /** It is one too long, short, large or small, and names no resource. */
  isPastBound: boolean
  input: JsonObject
}

export interface BoundedInput {
  input: JsonObject
  places: string[]
}

const PAYMENT = ['maxCredits', 'idempotencyKey']
const LONGEST_TEXT = 20_000
const LONGEST_LIST = 200
const PAST_A_BOUND = /^(one (below|above)|a text too|too (few|many)|a value outside)/
const WRONG_TYPES: Record<string, string> = { string: 'no text', boolean: 'no boolean' }

/** Valid inputs at the schema's boundaries. Each changes every place that it can, as calls are scarce. */
export function validEdges(tool: Tool, base: JsonObject): JsonObject[] {
  const changes: ((slot: Slot) => unknown)[] = [
    (slot) => extreme(slot, 'max'),
    (slot) => extreme(slot, 'min'),
    ...AWKWARD_TEXTS.map((text) => (slot: Slot) => (isFreeText(slot.schema) ? fitted(text, slot) : undefined)),
  ]
  const slots = slotsOf(base, tool.input).slice(1)
  const tryOn = (input: JsonObject, slot: Slot, value: unknown): JsonObject => {
    const parent = valueAt(input, slot.path.slice(0, -1))
    const changed = withValue(input, slot.path, value)
    return parent === undefined || tool.inputMistake(changed) ? input : changed
  }
  const changed = changes.map((change) =>
    slots.reduce((input, slot) => (change(slot) === undefined ? input : tryOn(input, slot, change(slot))), base),
  )
  return [slots.reduce((input, slot) => tryOn(input, slot, undefined), base), ...changed]
}

function isId({ ids }: Tool, input: JsonObject, { path }: Slot): boolean {
  const pointer = pointerTo(path)
  return Object.keys(ids).some((at) => at === pointer || placesOf(input, at).some((id) => pointerTo(id) === pointer))
}

/** The value at a stated bound, made of the example's own where a pattern may ask for that. */
function atBound({ schema, value }: Slot, end: 'min' | 'max'): unknown {
  const most = end === 'max'
  if (Array.isArray(schema.enum)) return schema.enum.at(most ? -1 : 0)
  if (typeOf(schema) === 'string') {
    const length = most ? schema.maxLength : schema.minLength
    const start = typeof value === 'string' ? [...value].slice(0, length) : []
    if (length === undefined || length > LONGEST_TEXT) return undefined
    return start.join('') + 'x'.repeat(length - start.length)
  }
  if (!Array.isArray(value)) return boundsOf(schema)[end]
  const length = most ? schema.maxItems : schema.minItems
  return length === undefined || length > LONGEST_LIST ? undefined : Array(length).fill(value[0])
}

/** One valid input with as many places as possible at one end of their bounds, and those places. */
export function inputAtBounds(tool: Tool, base: JsonObject, end: 'min' | 'max', mostBytes: number): BoundedInput {
  const isFree = (slot: Slot): boolean => !isId(tool, base, slot) && !PAYMENT.includes(String(slot.path))
  let input = base
  const places: string[] = []
  for (const slot of slotsOf(base, tool.input).slice(1).filter(isFree)) {
    const value = atBound(slot, end)
    if (value === undefined || valueAt(input, slot.path.slice(0, -1)) === undefined) continue
    const changed = withValue(input, slot.path, value)
    const fits = !tool.inputMistake(changed) && Buffer.byteLength(JSON.stringify(changed)) <= mostBytes
    if (!fits) continue
    input = changed
    places.push(pointerTo(slot.path))
  }
  return { input, places }
}

function fitted(text: string, { schema }: Slot): string {
  return text.padEnd(schema.minLength ?? 0, '.').slice(0, schema.maxLength)
}

function extreme({ schema, value }: Slot, end: 'min' | 'max'): unknown {
  const most = end === 'max'
  if (Array.isArray(schema.enum)) return schema.enum.at(most ? -1 : 0)
  if (isFreeText(schema)) {
    return 'x'.repeat(most ? Math.min(schema.maxLength ?? 2000, LONGEST_TEXT) : (schema.minLength ?? 0))
  }
  if (Array.isArray(value)) {
    const length = most ? Math.min(schema.maxItems ?? 3, LONGEST_LIST) : (schema.minItems ?? 0)
    return Array(length).fill(value[0])
  }
  if (typeOf(schema) === 'boolean') return most
  const isNumeric = typeOf(schema) === 'integer' || typeOf(schema) === 'number'
  return isNumeric ? (boundsOf(schema)[end] ?? (most ? Number.MAX_SAFE_INTEGER : -1)) : undefined
}

/** Inputs with one flaw each, taking turns among the kinds of flaw so that a short run meets every kind. */
export function invalidEdges(tool: Tool, base: JsonObject, shuffle: <T>(items: T[]) => T[]): InvalidInput[] {
  const turns = new Map<string, number>()
  const flawed = slotsOf(base, tool.input).flatMap((slot) =>
    [...flawsOf(slot, tool)].map(([kind, value]) => ({
      kind,
      flaw: `${kind} at /${slot.path.join('/')}`,
      isPastBound: PAST_A_BOUND.test(kind) && !isId(tool, base, slot),
      input: withValue(base, slot.path, value),
    })),
  )
  // The base may be wrong in the kit's eyes alone, as with an id that is too large for a number.
  const ownMistake = tool.inputMistake(base)
  const isFlawed = (input: unknown): boolean => ![undefined, ownMistake].includes(tool.inputMistake(input))
  return shuffle(flawed.filter(({ input }) => isObject(input) && isFlawed(input)))
    .map((edge) => ({ ...edge, turn: turns.set(edge.kind, (turns.get(edge.kind) ?? 0) + 1).get(edge.kind) ?? 0 }))
    .sort((a, b) => a.turn - b.turn)
}

/** Only what no server could repair without loss: "5" for a number, or 5 for a text, is left out. */
function* flawsOf({ schema, value, path }: Slot, tool: Tool): Generator<[string, unknown]> {
  const type = typeOf(schema)
  const { min, max } = boundsOf(schema)
  // Common libraries publish a closed object and then drop what is extra, so this binds only where a contract says it.
  if (isObject(value) && schema.additionalProperties === false && tool.declared?.input) {
    yield ['an unknown property', { ...value, notInTheSchema: 1 }]
  }
  if (path.length === 0) return
  if (value !== undefined && schema.default === undefined) yield ['a missing value', undefined]
  if (type) yield [WRONG_TYPES[type] ?? 'the wrong type', type === 'object' ? 7 : { wrong: 'type' }]
  if (type === 'integer') yield ['a fraction', (min ?? 1) + 0.5]
  if (schema.enum) yield ['a value outside the enum', 'not-in-the-enum']
  if (schema.pattern) yield ['a text against the pattern', '~ no match ~']
  if (min !== undefined && min > -(2 ** 52)) yield ['one below the minimum', min - 1]
  if (max !== undefined && max < 2 ** 52) yield ['one above the maximum', max + 1]
  if (schema.minLength) yield ['a text too short', 'x'.repeat(schema.minLength - 1)]
  if (Number(schema.maxLength) < LONGEST_TEXT) yield ['a text too long', 'x'.repeat(Number(schema.maxLength) + 1)]
  const [item] = listOf(value)
  if (item === undefined) return
  if (schema.minItems) yield ['too few items', Array(schema.minItems - 1).fill(item)]
  if (Number(schema.maxItems) < LONGEST_LIST) yield ['too many items', Array(Number(schema.maxItems) + 1).fill(item)]
}
