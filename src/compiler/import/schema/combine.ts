// Two or more levels as one. The result takes every value that it should, and may take more.
import { isDeepStrictEqual } from 'node:util'
import { filterEntries } from '../../json.js'
import { ANYTHING, type Foreign, type Level, typesAt } from './level.js'

/** Gives the one schema that stands for all of these, or for any of them. */
export type Join = (keyword: 'allOf' | 'anyOf', members: Foreign[]) => Foreign

const present = <Value>(values: (Value | undefined)[]): Value[] => values.filter((one) => one !== undefined)
const unique = <Value>(values: Value[]): Value[] => [...new Set(values)]

function joinedFields(levels: Level[], join: (members: Foreign[], name: string) => Foreign): Map<string, Foreign> {
  const names = unique(levels.flatMap(({ fields }) => [...fields.keys()]))
  return new Map(names.map((name) => [name, join(present(levels.map(({ fields }) => fields.get(name))), name)]))
}

/** Where the two contradict each other, the second is taken for an override, as its author meant it. */
function common<Value>(first: Value[] | undefined, second: Value[] | undefined): Value[] | undefined {
  if (!first || !second) return second ?? first
  const shared = second.filter((value) => first.some((other) => isDeepStrictEqual(value, other)))
  return shared.length > 0 ? shared : second
}

const saysWhatFits = ({ fields, required, values, items, others, alternatives }: Level): boolean =>
  fields.size + required.length > 0 || Boolean(values ?? items ?? others ?? alternatives)

export function both(first: Level, second: Level, join: Join): Level {
  const child = (key: 'items' | 'others'): Foreign | undefined =>
    first[key] && second[key] ? join('allOf', [first[key], second[key]]) : (second[key] ?? first[key])
  const [deciding, another] = [first, second].filter(saysWhatFits)
  return {
    types: common(first.types, second.types),
    implied: second.implied ?? first.implied,
    isNullable: first.isNullable || second.isNullable,
    values: common(first.values, second.values),
    facts: { ...first.facts, ...second.facts },
    fields: joinedFields([first, second], (members) => join('allOf', members)),
    required: unique([...first.required, ...second.required]),
    others: child('others'),
    items: child('items'),
    tuple: second.tuple ?? first.tuple,
    // What adds fields to a base is the subtype itself.
    isBase: second.isBase || (first.isBase && second.fields.size === 0),
    alternatives: another ? undefined : deciding?.alternatives,
  }
}

export function either(all: Level[], join: Join): Level {
  const levels = all.filter((level) => typesAt(level)?.join() !== 'null')
  const isNullable = levels.length < all.length
  const [first] = levels
  if (!first) return all[0] as Level
  if (levels.length === 1) return { ...first, isNullable: isNullable || first.isNullable }

  const ofType = (type: string): Level[] => levels.filter((level) => typesAt(level)?.includes(type) ?? true)
  const objects = ofType('object')
  const isFreeMap = (level: Level): boolean => level.fields.size + level.required.length === 0 && !level.others
  const othersIn = (level: Level): Foreign | undefined => (isFreeMap(level) ? ANYTHING : level.others)
  const others = present(objects.map(othersIn))
  // An alternative that is a map may hold a field of the same name, and of another type.
  const unlisted = (name: string): Foreign[] => present(objects.filter(({ fields }) => !fields.has(name)).map(othersIn))
  const items = ofType('array').map((level) => level.items ?? ANYTHING)
  const types = levels.map(typesAt)
  const isShared = (value: unknown, keyword: string): boolean =>
    levels.every(({ facts }) => isDeepStrictEqual(facts[keyword], value))
  return {
    types: types.every(Boolean) ? unique(present(types).flat()) : undefined,
    isNullable,
    values: levels.every(({ values }) => values) ? unique(levels.flatMap(({ values = [] }) => values)) : undefined,
    facts: filterEntries(first.facts, (value, key) => isShared(value, key) || key === 'description'),
    fields: joinedFields(objects, (members, name) => join('anyOf', [...members, ...unlisted(name)])),
    required: objects[0]?.required.filter((name) => objects.every(({ required }) => required.includes(name))) ?? [],
    others: others.length > 0 ? join('anyOf', others) : undefined,
    items: items.length > 0 ? join('anyOf', items) : undefined,
    isBase: levels.some(({ isBase }) => isBase),
  }
}
