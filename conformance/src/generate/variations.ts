import { type JsonObject, placesOf, withValue } from '../json.js'
import type { Tool } from '../run/catalog.js'
import { newMarker, scrambled } from './lookalikes.js'
import { isFreeText, type Slot, slotsOf, typeOf } from './schema.js'

const PROSE_NAMES = /^(title|name|text|body|notes?|description|content|message|summary|subject|label|comment)$/i
const UNIQUE_NAMES = /name|title|label|slug|handle|key|code|email/i
const SEARCH_NAMES = /^(q|query|search|terms?|keywords?|text|name|title|filter|contains)$|search|query/i
const MOST_VARIATIONS = 3
const MOST_WIDENINGS = 8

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
