import type { UntrustedPart } from '../../definition/definition.js'
import { formatPointer } from '../json.js'
import type { Schema } from '../json-schema.js'
import { PHRASES } from '../language.js'
import { withSentences } from './sentences.js'
import {
  asSchema,
  BRANCHES,
  mapSubschemas,
  partName,
  partsOf,
  placesIn,
  typesOf,
  untrustedPaths,
  withBranches,
} from './walk.js'

/** How many levels of a recursive schema are written out, and how many parts that may take. The first that fits is used. */
const DEPTHS = [
  { levels: 3, parts: 300 },
  { levels: 2, parts: 300 },
  { levels: 1, parts: 5000 },
]

/** A schema without references, for clients that cannot follow one. Below a fixed depth it takes anything of the right type. */
export function unrolled(whole: Schema): Schema {
  if (!whole.$defs) return whole
  const { $defs: _parts, ...root } = whole
  const parts = partsOf(whole)

  function writeOut(levels: number, mostParts: number): Schema | undefined {
    let size = 0
    /** `counted` says that a reference for this same value has taken its level already. */
    function expand({ $ref, ...schema }: Schema, left: number, counted: boolean): Schema {
      if (left < levels && ++size > mostParts) return {}
      const expanded = mapSubschemas(schema, (child, keyword) => expand(child, left, counted && BRANCHES.has(keyword)))
      if ($ref === undefined) return expanded
      const part = asSchema(parts[partName($ref)])
      if (!counted && left === 0)
        return withSentences({ ...typeAlone(part, parts), ...expanded }, [[PHRASES.cutShort, {}]])
      return { ...expand(part, counted ? left : left - 1, true), ...expanded }
    }
    const schema = expand(root, levels, false)
    return size > mostParts ? undefined : schema
  }
  for (const depth of DEPTHS) {
    const schema = writeOut(depth.levels, depth.parts)
    if (schema) return schema
  }
  return writeOut(0, Infinity) as Schema
}

function typeAlone(part: Schema, parts: Record<string, Schema>): Schema {
  const types = new Set<string>()
  // A set visits what is added while it is walked, and each only once.
  const forms = new Set([part])
  for (const form of forms) {
    const alternatives = form.$ref ? [parts[partName(form.$ref)]] : (form.anyOf ?? form.oneOf)
    if (form.type) for (const type of typesOf(form)) types.add(type)
    else if (alternatives) for (const alternative of alternatives) forms.add(asSchema(alternative))
    else return {}
  }
  return { type: [...types] }
}

/** Where each part of a recursive output has untrusted strings, and where it leads to a part. The root is the first. */
export function untrustedParts(whole: Schema): UntrustedPart[] {
  const names = Object.keys(partsOf(whole))
  return [whole, ...Object.values(partsOf(whole))].map((part) => ({
    strings: [...new Set(untrustedPaths(part).map(formatPointer))],
    below: placesIn(part).flatMap(({ steps, form: { $ref } }) =>
      $ref === undefined ? [] : { pointer: formatPointer(steps), part: names.indexOf(partName($ref)) + 1 },
    ),
  }))
}

/** A part that leads back to itself for one and the same value, so that checking it would never end. */
export function endlessPart(parts: Record<string, Schema>): string | undefined {
  const referred = (schema: Schema): string[] =>
    withBranches(schema).flatMap((form) => [
      ...(form.$ref === undefined ? [] : [partName(form.$ref)]),
      ...[form.if, form.not].flatMap((test) => (test ? referred(asSchema(test as Schema)) : [])),
    ])
  return Object.keys(parts).find((name) => {
    const reached = new Set(referred(asSchema(parts[name])))
    for (const one of reached) for (const next of referred(asSchema(parts[one]))) reached.add(next)
    return reached.has(name)
  })
}
