import { isDeepStrictEqual } from 'node:util'
import { filterEntries, own, typeOfValue } from '../json.js'
import type { Schema, Subschema } from '../json-schema.js'
import { asSchema, mapSubschemas, partsOf, typesOf, valuesOf } from '../schema/walk.js'
import { losesDefaults } from './defaults.js'

/**
 * `narrowed`: a value that fitted may no longer. `widened`: one that did not may now. `removed` is of a field.
 * `redefaulted`: leaving a field out no longer means what it did.
 */
export type Effect = 'narrowed' | 'widened' | 'removed' | 'redefaulted' | 'harmless'

export interface Difference {
  path: string
  effect: Effect
  message: string
}

interface Pair {
  older: Schema
  newer: Schema
  differences: Difference[]
}

type Note = (effect: Effect, message: string) => Difference

const NOTES = ['title', 'description', 'examples', 'deprecated', 'readOnly', 'writeOnly', '$comment']
const LOWER_BOUNDS = ['minimum', 'exclusiveMinimum', 'minLength', 'minItems', 'minProperties']
const UPPER_BOUNDS = ['maximum', 'exclusiveMaximum', 'maxLength', 'maxItems', 'maxProperties']
const LISTS = ['allOf', 'anyOf', 'oneOf', 'prefixItems'] as const
/** Compared only for being the same. Any other change is taken to cut both ways. */
const OPAQUE = [
  ...['pattern', 'format', 'multipleOf', 'uniqueItems', 'contains', 'minContains', 'maxContains', 'unevaluatedItems'],
  ...['patternProperties', 'propertyNames', 'dependentRequired', 'dependentSchemas', 'unevaluatedProperties'],
  ...['not', 'if', 'then', 'else', '$ref', 'definitions', 'contentEncoding', 'contentMediaType'],
]

const show = (value: unknown): string => JSON.stringify(value)
const noteAt =
  (path: string): Note =>
  (effect, message) => ({ path, effect, message })

export function compareSchemas(before: Subschema = true, after: Subschema = true, path: string): Difference[] {
  const note = noteAt(path)
  if (isDeepStrictEqual(before, after)) return []
  if (before === false) return [note('widened', 'is now allowed')]
  if (after === false) return [note('narrowed', 'is no longer allowed')]

  const [older, newer] = [asSchema(before), asSchema(after)]
  const reworded = NOTES.filter((keyword) => !isDeepStrictEqual(older[keyword], newer[keyword]))
  const exclusive =
    older.anyOf && newer.oneOf && !older.oneOf ? [note('narrowed', 'must now fit exactly one form')] : []
  const all = [
    ...compareAlternatives(formsOf(older), formsOf(newer), path),
    ...exclusive,
    ...compareDefault(older.default, newer.default, note),
    ...reworded.map((keyword) => note('harmless', `${keyword} changed`)),
  ]
  return [...new Map(all.map((one) => [show(one), one])).values()]
}

function compareDefault(before: unknown, after: unknown, note: Note): Difference[] {
  if (isDeepStrictEqual(before, after)) return []
  if (before === undefined) return [note('harmless', `now defaults to ${show(after)}`)]
  if (after === undefined) return [note('redefaulted', `no longer defaults to ${show(before)}`)]
  return [note('redefaulted', `default changed from ${show(before)} to ${show(after)}`)]
}

/** The schema as alternatives of one type each, so that `type: [a, b]` and an `anyOf` of the two compare as equal. */
function formsOf(schema: Schema): Schema[] {
  const { anyOf, oneOf, ...common } = schema
  const alternatives = anyOf && oneOf ? undefined : (anyOf ?? oneOf)
  if (alternatives && Object.keys(withoutNotes(common)).every((keyword) => keyword === 'type')) {
    return alternatives.flatMap((form) => formsOf({ ...withoutNotes(common), ...asSchema(form) }))
  }
  const values = valuesOf(schema)
  const typeOf = (value: unknown): string => (Number.isInteger(value) ? 'integer' : typeOfValue(value))
  if (values)
    return [...new Set(values.map(typeOf))].map((type) => ({
      ...schema,
      type,
      enum: values.filter((one) => typeOf(one) === type),
    }))
  return schema.type ? typesOf(schema).map((type) => (type === 'null' ? { type } : { ...schema, type })) : [schema]
}

/** Each old form must live on in some new one, and each new form must come from some old one. */
function compareAlternatives(before: Schema[], after: Schema[], path: string): Difference[] {
  const note = noteAt(path)
  const covers = (wide: Schema, narrow: Schema): boolean =>
    !wide.type || wide.type === narrow.type || (wide.type === 'number' && narrow.type === 'integer')
  const pairs = before.flatMap((older) =>
    after
      .filter((newer) => covers(older, newer) || covers(newer, older))
      .map((newer) => ({ older, newer, differences: compareForms(older, newer, path) })),
  )
  const kept = before.map((form) =>
    closest(
      pairs.filter(({ older }) => older === form),
      'narrowed',
    ),
  )
  const named = (form: Schema): string => form.enum?.map(show).join(', ') ?? `${form.type ?? 'any value'}`
  const lost = before.flatMap(
    (form, index) =>
      kept[index]?.differences.filter(({ effect }) => effect !== 'widened') ??
      note('narrowed', `can no longer be ${named(form)}`),
  )
  const gained = after.flatMap((form) => {
    const origin = closest(
      pairs.filter(({ newer }) => newer === form),
      'widened',
    )
    if (!origin) return note('widened', `can now be ${named(form)}`)
    const isNew = !kept.includes(origin) && origin.differences.some(({ effect }) => effect === 'removed')
    return isNew ? note('widened', 'has a new form') : origin.differences.filter(({ effect }) => effect === 'widened')
  })
  return [...lost, ...gained]
}

function closest(pairs: Pair[], harmful: Effect): Pair | undefined {
  const harm = ({ differences }: Pair): number =>
    differences.filter(({ effect }) => effect === harmful || effect === 'removed').length
  return pairs.sort((a, b) => harm(a) - harm(b) || a.differences.length - b.differences.length)[0]
}

function compareForms(before: Schema, after: Schema, path: string): Difference[] {
  const note = noteAt(path)
  const wider = !after.type || (after.type === 'number' && before.type === 'integer')
  const retyped = note(
    wider ? 'widened' : 'narrowed',
    `type changed from ${before.type ?? 'any'} to ${after.type ?? 'any'}`,
  )
  const lists = LISTS.flatMap((keyword) => {
    const [older, newer] = [before[keyword], after[keyword]]
    if (!older || older.length !== newer?.length) return compareOpaque(keyword, before, after, note)
    return older.flatMap((part, index) =>
      compareSchemas(part, newer[index], keyword === 'prefixItems' ? `${path}[${index}]` : path),
    )
  })
  return [
    ...(before.type === after.type ? [] : [retyped]),
    ...compareValues(before.enum, after.enum, note),
    ...[...LOWER_BOUNDS, ...UPPER_BOUNDS].flatMap((keyword) => compareBound(keyword, before, after, note)),
    ...OPAQUE.flatMap((keyword) => compareOpaque(keyword, before, after, note)),
    ...lists,
    ...compareParts(before, after, path),
    ...compareSchemas(before.items, after.items, `${path}[]`),
    ...compareFields(before, after, path),
  ]
}

/** A recursive schema's parts, by name. One that comes or goes shows in the `$ref` that leads to it. */
function compareParts(before: Schema, after: Schema, path: string): Difference[] {
  // Under a test, a wider part can make a narrower whole.
  const isTested = before.$defs && /"(not|if|contains)":/.test(show([before, after]))
  if (isTested) return compareOpaque('$defs', before, after, noteAt(path))
  return Object.entries(partsOf(before)).flatMap(([name, older]) =>
    compareSchemas(older, own(partsOf(after), name) ?? older, `${path}.$defs.${name}`),
  )
}

function compareValues(before: unknown[] | undefined, after: unknown[] | undefined, note: Note): Difference[] {
  if (!before) return after ? [note('narrowed', `must now be one of ${after.map(show).join(', ')}`)] : []
  if (!after) return [note('widened', 'is no longer limited to a list of values')]
  const lacking = (values: unknown[], others: unknown[]): string[] =>
    values.map(show).filter((one) => !others.map(show).includes(one))
  return [
    ...lacking(before, after).map((value) => note('narrowed', `can no longer be ${value}`)),
    ...lacking(after, before).map((value) => note('widened', `can now be ${value}`)),
  ]
}

function compareBound(keyword: string, before: Schema, after: Schema, note: Note): Difference[] {
  const isLower = LOWER_BOUNDS.includes(keyword)
  const lowest = keyword === 'minimum' || keyword === 'exclusiveMinimum' ? -Infinity : 0
  const unbounded = isLower ? lowest : Infinity
  const [older, newer] = [Number(before[keyword] ?? unbounded), Number(after[keyword] ?? unbounded)]
  if (older === newer) return []
  const message = `${keyword} changed from ${before[keyword] ?? 'none'} to ${after[keyword] ?? 'none'}`
  const isTighter = isLower ? newer > older : newer < older
  return [note(isTighter ? 'narrowed' : 'widened', message)]
}

const withoutNotes = (schema: Schema): Schema =>
  mapSubschemas(
    filterEntries(
      schema,
      (_, keyword) => !NOTES.includes(keyword) && keyword !== 'default' && !keyword.startsWith('x-'),
    ),
    withoutNotes,
  )

function compareOpaque(keyword: string, before: Schema, after: Schema, note: Note): Difference[] {
  const rule = (schema: Schema): unknown => {
    const value = schema[keyword]
    return value === undefined || (keyword === 'uniqueItems' && !value) ? undefined : withoutNotes({ [keyword]: value })
  }
  const [older, newer] = [rule(before), rule(after)]
  if (isDeepStrictEqual(older, newer)) {
    const isRedefaulted = older && losesDefaults({ [keyword]: before[keyword] }, { [keyword]: after[keyword] })
    return isRedefaulted ? [note('redefaulted', `a default under ${keyword} changed`)] : []
  }
  if (!older) return [note('narrowed', `${keyword} added`)]
  return newer
    ? [note('narrowed', `${keyword} changed`), note('widened', `${keyword} changed`)]
    : [note('widened', `${keyword} removed`)]
}

function compareFields(before: Schema, after: Schema, path: string): Difference[] {
  const names = [before, after].flatMap((form) => [...Object.keys(form.properties ?? {}), ...(form.required ?? [])])
  const fields = [...new Set(names)].flatMap((name) => {
    const note = noteAt(`${path}.${name}`)
    const [older, newer] = [own(before.properties, name), own(after.properties, name)]
    const [wasRequired, isRequired] = [before, after].map((form) => form.required?.includes(name) ?? false)
    if (older !== undefined && newer === undefined) return [note('removed', 'removed')]
    // The server fills a default in, so no caller has to send such a field.
    const demanded: Effect = 'default' in asSchema(newer) ? 'harmless' : 'narrowed'
    if (older === undefined && newer !== undefined) {
      if (isRequired && !wasRequired) return [note(demanded, 'added, and required')]
      // An object that was declared open already took a field of this name.
      const asExtra = before.additionalProperties ? compareSchemas(before.additionalProperties, newer, path) : []
      return [note(asExtra.some(({ effect }) => effect === 'narrowed') ? 'narrowed' : 'harmless', 'added')]
    }
    const requirement = isRequired ? note(demanded, 'is now required') : note('widened', 'is no longer required')
    return [...(wasRequired === isRequired ? [] : [requirement]), ...compareSchemas(older, newer, `${path}.${name}`)]
  })
  return [...fields, ...compareSchemas(before.additionalProperties, after.additionalProperties, `${path}.*`)]
}
