import { suggest } from '../../../definition/suggest.js'
import type { Path, Report } from '../../diagnostics.js'
import { formatPointer, own, parsePointer, typeOfValue } from '../../json.js'
import type { Schema } from '../../json-schema.js'
import { asSchema, isSchema, typesOf, valuesOf, withBranches } from '../../schema/walk.js'

/** The schemas of which any one may describe a value. None means that there can be no such value. */
export type Shape = readonly Schema[]

export const ANYTHING: Shape = [{}]

const INDEX = /^(\*|0|[1-9]\d*)$/

/** The JSON types that a value may have, with `integer` as `number`. Undefined if it may have any. */
export function typesIn(shape: Shape): string[] | undefined {
  const each = shape.map(typesOfOne)
  if (each.includes(undefined)) return undefined
  return [...new Set(each.flatMap((types) => types ?? []).map((type) => (type === 'integer' ? 'number' : type)))]
}

function typesOfOne(schema: Schema): string[] | undefined {
  const stated = schema.type ? typesOf(schema) : valuesOf(schema)?.map(typeOfValue)
  const alternatives = (schema.anyOf ?? schema.oneOf)?.filter((one) => one !== false).map(asSchema)
  return stated ?? (alternatives && typesIn(alternatives))
}

export const mayBe = (shape: Shape, type: string): boolean => typesIn(shape)?.includes(type) ?? true

export const fieldsOf = (shape: Shape): string[] => [
  ...new Set(shape.flatMap(withBranches).flatMap((form) => Object.keys(form.properties ?? {}))),
]

/** What a field or an item is, which is anything where the schema leaves its object or its list open. */
export function shapeBelow(shape: Shape, step: string): Shape {
  return shape.flatMap((schema) => {
    const forms = withBranches(schema)
    const items = INDEX.test(step) && mayBe([schema], 'array') ? itemsOf(forms, step) : []
    return [...items, ...(step !== '*' && mayBe([schema], 'object') ? fieldOf(forms, step) : [])]
  })
}

function itemsOf(forms: Schema[], step: string): Shape {
  const stated = forms.flatMap(({ prefixItems = [], items }) =>
    step === '*' ? [...prefixItems, items] : (prefixItems[Number(step)] ?? items),
  )
  return described(stated)
}

function fieldOf(forms: Schema[], name: string): Shape {
  const stated = forms.flatMap((form) => {
    const patterned = Object.entries(form.patternProperties ?? {}).filter(([key]) => new RegExp(key, 'u').test(name))
    const named = [own(form.properties, name), ...patterned.map(([, field]) => field)].filter(
      (one) => one !== undefined,
    )
    return named.length > 0 ? named : [form.additionalProperties ?? form.unevaluatedProperties]
  })
  return described(stated)
}

function described(stated: unknown[]): Shape {
  if (stated.every((one) => one === undefined)) return ANYTHING
  return stated.flatMap((one) => (isSchema(one) ? one : one === true ? ANYTHING : []))
}

/** Why a step leads nowhere, and the fix. */
export function missingStep(shape: Shape, step: string): string {
  if (typesIn(shape)?.includes('array')) return 'It is a list, so go on with * or an index.'
  const fields = fieldsOf(shape)
  return suggest(step, fields) ?? (fields.length > 0 ? `Its fields are ${fields.join(', ')}.` : 'It has no fields.')
}

/** What a pointer leads to in a result. After a mistake that is anything, so that nothing follows from it. */
export function checkResultPointer(result: Shape, pointer: string, path: Path, report: Report): Shape {
  const steps = parsePointer(pointer)
  // Lintel adds it to what the schema lists.
  if (steps[0] === '_untrusted') return ANYTHING
  let shape = result
  for (const [depth, step] of steps.entries()) {
    const below = shapeBelow(shape, step)
    if (below.length === 0) {
      const parent = depth === 0 ? 'the output' : formatPointer(steps.slice(0, depth))
      report.add('pointer', path, `leads nowhere: ${parent} has no ${step}. ${missingStep(shape, step)}`)
      return ANYTHING
    }
    shape = below
  }
  return shape
}
