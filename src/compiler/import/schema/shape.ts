// One level of a foreign schema in the spec's words. What lies below it is still foreign.
import { ADDED_OUTPUTS } from '../../../definition/added-fields.js'
import type { Schema } from '../../json-schema.js'
import { type Sentence, withSentences } from '../../schema/sentences.js'
import { shortened } from './describe.js'
import type { Flattener } from './flatten.js'
import { ANYTHING, type Foreign, isOnly, type Level, typesAt } from './level.js'
import { inputRules } from './rules.js'

export type Role = 'input' | 'output'

export interface Shape {
  keywords: Schema
  fields: [name: string, schema: Foreign][]
  required: string[]
  others?: Foreign
  items?: Foreign
  tuple?: Foreign[]
  alternatives: Foreign[]
  /** Of its keywords, as JSON. */
  textLength: number
}

export const PORTABLE_FIELD = /^[\w.-]{1,64}$/
/** JavaScript, YAML and Lintel each give one of these a meaning. */
export const RESERVED_FIELDS = ['__proto__', '<<', ...ADDED_OUTPUTS]
const DESCRIPTION_LENGTH = { input: 1000, output: 200 }
const MAX_ALTERNATIVES = 12

/** The fields that an agent may send, or that a reply may hold. */
export function fieldsFor(role: Role, level: Level, flattener: Flattener): [string, Foreign][] {
  const hiding = role === 'input' ? 'readOnly' : 'writeOnly'
  const listed = [...level.fields].filter(([, field]) => flattener.levelOf(field).facts[hiding] !== true)
  // Once the object is closed, a field that is only named as required would have no room.
  const unlisted = level.fields.size > 0 ? level.required.filter((name) => !level.fields.has(name)) : []
  return [...listed, ...unlisted.map((name): [string, Foreign] => [name, level.others ?? ANYTHING])]
}

/** The root of a tool's input is one object, and its fields keep their names whatever they are. */
export function shapeOf(level: Level, role: Role, flattener: Flattener, isRoot = false): Shape {
  const types = typesAt(level) ?? []
  const described = shortened(level.facts.description ?? level.facts.title, DESCRIPTION_LENGTH[role])
  const describe = (words: Sentence[]): Schema => withSentences(described ? { description: described } : {}, words)
  if (role === 'input' && !isRoot && staysAChoice(level, flattener)) {
    const alternatives = [...(level.alternatives ?? []), ...(types.includes('null') ? [NULL] : [])]
    return { keywords: describe([]), fields: [], required: [], alternatives, textLength: described.length }
  }

  const { rules, words } = role === 'input' ? inputRules(level, types) : { rules: {}, words: [] as Sentence[] }
  const all = types.includes('object') ? fieldsFor(role, level, flattener) : []
  const isListable = (name: string): boolean =>
    !RESERVED_FIELDS.includes(name) && (role === 'output' || isRoot || PORTABLE_FIELD.test(name))
  const fields = all.filter(([name]) => isListable(name))
  const unlisted = all.map(([name]) => name).filter((name) => !isListable(name))
  if (role === 'input' && unlisted.length > 0)
    words.push(['It also takes {names}', { names: shortened(unlisted.join(', '), 500) }])
  const others = level.isBase || unlisted.length > 0 ? ANYTHING : level.others
  const keywords = {
    ...(types.length > 0 && { type: types.length > 1 ? types : types[0] }),
    ...describe(words),
    ...rules,
  }
  return {
    keywords,
    textLength: JSON.stringify(keywords).length,
    fields,
    required: role === 'input' ? fields.map(([name]) => name).filter((name) => level.required.includes(name)) : [],
    others: types.includes('object') ? others : undefined,
    items: types.includes('array') ? level.items : undefined,
    tuple: types.includes('array') && role === 'input' ? level.tuple : undefined,
    alternatives: [],
  }
}

const NULL: Foreign = { type: 'null' }

/** Alternatives that are one list of values, or too many to read, are better merged. */
function staysAChoice(level: Level, flattener: Flattener): boolean {
  const forms = level.alternatives?.map((form) => flattener.levelOf(form)) ?? []
  const isPlain = level.values !== undefined || isOnly(level, 'string') || !typesAt(level)
  return forms.length > 0 && forms.length <= MAX_ALTERNATIVES && !isPlain && forms.every(typesAt)
}
