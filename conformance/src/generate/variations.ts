import { type JsonObject, type Path, placesOf, withValue } from '../json.js'
import { isFreeText, type Slot, slotsOf, typeOf } from '../tools/schema.js'
import type { Tool } from '../tools/tool.js'
import { validatorFor } from '../tools/validator.js'
import { newNamesLike } from './lookalikes.js'

const PROSE_NAMES = /^(title|name|text|body|notes?|description|content|message|summary|subject|label|comment)$/i
const UNIQUE_NAMES = /name|title|label|slug|handle|key|code|email/i
const SEARCH_NAMES = /^(q|query|search|terms?|keywords?|text|name|title|filter|contains)$|search|query/i
const PUBLIC_NAMES = /slug|handle|user_?name|login|domain|host|e?mail|phone|url|alias|code/i
const ZONE_NAMES = /zone|^tz$/i
const LOCALE_NAMES = /locale|^lang/i
const STYLE_NAMES = /format|style|unit|currency/i
const MOST_VARIATIONS = 3
const MOST_WIDENINGS = 8

export type Text = Slot & { value: string }

/** An input that a server might keep on a connection, and two values for it. */
export interface Setting {
  path: Path
  values: unknown[]
}

const nameOf = ({ path }: Slot): string => String(path.at(-1))

/** The places of an input that the kit may change. */
function variableSlots({ fuzz, input: schema }: Tool, input: unknown): Slot[] {
  return fuzz ? slotsOf(input, schema) : []
}

/** The texts of an input that are not ids. */
function textsOf(tool: Tool, input: JsonObject): Text[] {
  const idPlaces = Object.keys(tool.ids).flatMap((pointer) => placesOf(input, pointer).map(String))
  return variableSlots(tool, input).filter(
    (slot): slot is Text => typeof slot.value === 'string' && !idPlaces.includes(String(slot.path)),
  )
}

/** A pattern may only forbid a blank text, so whoever changes one asks the validator. */
export function proseOf(tool: Tool, input: JsonObject, isProseToo?: (text: Text) => boolean): Text[] {
  return textsOf(tool, input)
    .filter(({ schema }) => isFreeText({ ...schema, pattern: undefined }))
    .filter((text) => text.value.includes(' ') || PROSE_NAMES.test(nameOf(text)) || isProseToo?.(text))
}

/** The input with these texts reworded, where that leaves each as valid or invalid as it was. */
export function withTexts(input: JsonObject, texts: Text[], reword: (text: Text) => string): JsonObject {
  return texts.reduce((whole, text) => {
    const reworded = reword(text)
    const changed = withValue(whole, text.path, reworded)
    const fits = validatorFor({
      pattern: text.schema.pattern,
      minLength: text.schema.minLength,
      maxLength: text.schema.maxLength,
    })
    return reworded !== text.value && fits(reworded) === fits(text.value) ? changed : whole
  }, input)
}

/** Appends a marker to the prose in an input. It returns the same object when there is none. */
export function withMarker(tool: Tool, input: JsonObject, marker: string): JsonObject {
  return withTexts(input, proseOf(tool, input), ({ value }) => `${value} ${marker}`)
}

/** The input with a text that nobody has used, or undefined if the schema takes none that the kit can think of. */
function withNewText(tool: Tool, input: JsonObject, { path, value }: Text): JsonObject | undefined {
  // An address keeps its domain, so that no mail can reach a stranger's.
  const [name = '', domain = ''] = value.split(/(?=@)/)
  return newNamesLike(name)
    .map((text) => withValue(input, path, text + domain))
    .find((varied) => !tool.inputMistake(varied))
}

export function withNewTexts(tool: Tool, input: JsonObject, texts: Text[]): JsonObject {
  return texts.reduce((varied, text) => withNewText(tool, varied, text) ?? varied, input)
}

/** The texts that may have to be unique. The likeliest go first. */
export function namesOf(tool: Tool, input: JsonObject): Text[] {
  const soundsUnique = (text: Text): number => Number(UNIQUE_NAMES.test(nameOf(text)))
  return textsOf(tool, input)
    .filter(({ value, schema }) => !value.includes('://') && !schema.contentEncoding)
    .filter(({ schema }) => schema.enum === undefined && schema.const === undefined)
    .sort((a, b) => soundsUnique(b) - soundsUnique(a))
}

/** Whether it is the kind of name that services hand out once for everybody, as they do a subdomain. */
export function isPublicName(text: Text): boolean {
  return !isFreeText(text.schema) || PUBLIC_NAMES.test(nameOf(text))
}

/** Valid inputs that each differ in one text, for a tool that wants a name to be unique. */
export function variationsOf(tool: Tool, input: JsonObject): JsonObject[] {
  return namesOf(tool, input)
    .map((text) => withNewText(tool, input, text))
    .filter((varied) => varied !== undefined)
    .slice(0, MOST_VARIATIONS)
}

export function settingsOf(tool: Tool): Setting[] {
  const valuesFor = (slot: Slot): unknown[] => {
    const name = nameOf(slot)
    if (typeOf(slot.schema) !== 'string' && !slot.schema.enum) return []
    // Neither zone has summer time, and for most of the day they are on different dates.
    if (ZONE_NAMES.test(name)) return slot.schema.enum ?? ['Asia/Tokyo', 'Pacific/Honolulu']
    if (LOCALE_NAMES.test(name)) return slot.schema.enum ?? ['de', 'en']
    return STYLE_NAMES.test(name) ? (slot.schema.enum ?? []) : []
  }
  return variableSlots(tool, tool.example)
    .map((slot) => ({ path: slot.path, values: valuesFor(slot).slice(0, 2) }))
    .filter(({ values }) => values.length === 2)
}

/** Valid inputs that each differ in one search text, switch or choice, any of which may lead to another query. */
export function widenedInputs(tool: Tool, input: JsonObject, searchTerms: string[]): JsonObject[] {
  const choicesFor = ({ path, schema }: Slot): unknown[] => {
    if (typeOf(schema) === 'boolean') return [true, false]
    return isFreeText(schema) && SEARCH_NAMES.test(String(path.at(-1))) ? searchTerms : (schema.enum ?? [])
  }
  return variableSlots(tool, input)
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
