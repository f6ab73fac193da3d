import { isDeepStrictEqual } from 'node:util'
import { RULED_OUT } from '../../definition/definition.js'
import { own } from '../json.js'
import type { Schema, Subschema } from '../json-schema.js'
import { asSchema, mapParts, mapSubschemas, partName, partsOf, valuesOf } from './walk.js'

type Parts = Record<string, Schema>

/** The schemas that all hold for a value which fits this one. */
function conjuncts(subschema: Subschema | undefined, parts: Parts): Schema[] {
  const schema = asSchema(subschema)
  const others = [...(schema.$ref ? [parts[partName(schema.$ref)]] : []), ...(schema.allOf ?? [])]
  return [schema, ...others.flatMap((other) => conjuncts(other, parts))]
}

/** The few values that an alternative allows for a field, if it names them. */
export function tagsOf(form: Subschema, field: string, parts: Parts = {}): unknown[] | undefined {
  return conjuncts(form, parts)
    .flatMap(({ properties }) => conjuncts(own(properties, field), parts))
    .map(valuesOf)
    .find(Boolean)
}

function guarded(forms: Subschema[], parts: Parts): Subschema[] {
  const fields = forms
    .flatMap((form) => conjuncts(form, parts))
    .flatMap(({ properties = {} }) => Object.keys(properties))
  const candidates = [...new Set(fields)].map((field) => {
    const tags = forms.map((form) => tagsOf(form, field, parts))
    return { field, tags, kinds: new Set(tags.filter(Boolean).map((values) => JSON.stringify(values))).size }
  })
  const [best] = candidates.sort((a, b) => b.kinds - a.kinds)
  if (!best || best.kinds < 2) return forms

  const { field, tags } = best
  const all = tags.flatMap((values) => values ?? [])
  const known = all.filter((value, index) => all.findIndex((other) => isDeepStrictEqual(value, other)) === index)
  return forms.map((form, index) => {
    if (!tags[index]) return form
    const isAnother = { type: 'object', required: [field], properties: { [field]: { not: { enum: tags[index] } } } }
    return Object.fromEntries([
      ['if', isAnother],
      ['then', { properties: { [field]: { enum: known } }, [RULED_OUT]: true }],
      ['else', form],
    ])
  })
}

/**
 * Accepts the same values. But where a field such as `kind` tells alternatives apart, those that it rules out are not
 * tried, so repairs and refusals follow the one that the caller chose.
 */
export function withTagsFirst(whole: Schema): Schema {
  function change(written: Schema): Schema {
    const schema = mapSubschemas(written, change)
    for (const keyword of ['anyOf', 'oneOf'] as const) {
      if (schema[keyword]) schema[keyword] = guarded(schema[keyword], partsOf(whole))
    }
    return schema
  }
  return mapParts(whole, change)
}
