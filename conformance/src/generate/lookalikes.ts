import { randomBytes, randomInt } from 'node:crypto'
import type { Id, Key } from '../config/target.js'
import { type JsonObject, placesOf, withValue } from '../json.js'
import type { Tool } from '../run/catalog.js'
import type { Secrets } from '../secrets.js'
import { isFreeText, type Slot, slotsOf, typeOf } from './schema.js'

const ALPHABETS = ['0123456789', 'abcdef', 'ABCDEF', 'ghjkmnpqrstvwxyz', 'GHJKMNPQRSTVWXYZ']
const PROSE_NAMES = /^(title|name|text|body|notes?|description|content|message|summary|subject|label|comment)$/i
const UNIQUE_NAMES = /name|title|label|slug|handle|key|code|email/i
const SEARCH_NAMES = /^(q|query|search|terms?|keywords?|text|name|title|filter|contains)$|search|query/i
const MOST_VARIATIONS = 3
const MOST_WIDENINGS = 8

/** Changes the last characters, each within its own class, so that hex stays hex and a prefix stays. */
function scrambled(text: string): string {
  const length = Math.min(10, Math.ceil(text.length / 2))
  const tail = [...text.slice(-length)].map((character) => {
    const others = ALPHABETS.find((alphabet) => alphabet.includes(character))?.replace(character, '')
    return others ? others.charAt(randomInt(others.length)) : character
  })
  const changed = text.slice(0, -length) + tail.join('')
  return changed === text ? `${text}x` : changed
}

/** An id in the shape of a real one, that never existed. Counters go far past any that a test would reach. */
export function absentIdLike(id: Id): Id {
  const farAhead = (count: number): number => count + 700_000_000 + randomInt(1_000_000)
  if (typeof id === 'number') return farAhead(id)
  const [, prefix, digits] = /^(\D*)(\d{1,9})$/.exec(id) ?? []
  if (digits === undefined) return scrambled(id)
  return prefix + (/^0\d/.test(digits) ? '9'.repeat(digits.length) : String(farAhead(Number(digits))))
}

/** It shares most of a real key, so it is masked like one. */
export function unknownKeyLike({ token }: Key, secrets: Secrets): Key {
  const unknown = token.length < 16 ? token + randomBytes(6).toString('hex') : scrambled(token)
  secrets.add(unknown, 'key-unknown')
  return { token: unknown, label: 'unknown' }
}

export function newMarker(): string {
  return `kit${randomBytes(5).toString('hex')}`
}

/** The texts of an input that are not ids. */
function textsOf(tool: Tool, input: JsonObject): (Slot & { value: string })[] {
  const idPlaces = Object.keys(tool.ids).flatMap((pointer) => placesOf(input, pointer).map(String))
  return slotsOf(input, tool.input).filter(
    (slot): slot is Slot & { value: string } => typeof slot.value === 'string' && !idPlaces.includes(String(slot.path)),
  )
}

export function proseOf(tool: Tool, input: JsonObject): (Slot & { value: string })[] {
  return textsOf(tool, input).filter(
    ({ path, schema, value }) => isFreeText(schema) && (value.includes(' ') || PROSE_NAMES.test(String(path.at(-1)))),
  )
}

/** Appends a marker to the prose in an input. It returns the same object when there is none. */
export function withMarker(tool: Tool, input: JsonObject, marker: string): JsonObject {
  return proseOf(tool, input).reduce((marked, { path, schema, value }) => {
    const text = `${value} ${marker}`
    return text.length <= (schema.maxLength ?? text.length) ? withValue(marked, path, text) : marked
  }, input)
}

/** Valid inputs that each differ in one text, for a tool that wants a name to be unique. The likeliest go first. */
export function variationsOf(tool: Tool, input: JsonObject): JsonObject[] {
  const soundsUnique = ({ path }: Slot): number => Number(UNIQUE_NAMES.test(String(path.at(-1))))
  return textsOf(tool, input)
    .filter(({ value, schema }) => !value.includes('://') && !schema.contentEncoding)
    .sort((a, b) => soundsUnique(b) - soundsUnique(a))
    .flatMap(({ path, value }) => {
      // An address keeps its domain, so that no mail can reach a stranger's.
      const [name = '', domain = ''] = value.split(/(?=@)/)
      const texts = [name + newMarker() + domain, scrambled(name) + domain]
      const candidates = texts.map((text) => withValue(input, path, text))
      return candidates.filter((varied) => !tool.inputMistake(varied)).slice(0, 1)
    })
    .slice(0, MOST_VARIATIONS)
}

/** Valid inputs that each differ in one search text, switch or choice, any of which may lead to another query. */
export function widenedInputs(tool: Tool, input: JsonObject, searchTerms: string[]): JsonObject[] {
  const choicesFor = ({ path, schema }: Slot): unknown[] => {
    if (typeOf(schema) === 'boolean') return [true, false]
    return isFreeText(schema) && SEARCH_NAMES.test(String(path.at(-1))) ? searchTerms : (schema.enum ?? [])
  }
  return slotsOf(input, tool.input)
    .flatMap((slot) =>
      choicesFor(slot)
        .filter((choice) => choice !== (slot.value ?? slot.schema.default))
        .map((choice, turn) => ({ turn, widened: withValue(input, slot.path, choice) })),
    )
    .filter(({ widened }) => !tool.inputMistake(widened))
    .sort((a, b) => a.turn - b.turn)
    .slice(0, MOST_WIDENINGS)
    .map(({ widened }) => widened)
}
