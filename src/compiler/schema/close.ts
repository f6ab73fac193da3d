import { isEmpty, own } from '../json.js'
import type { Schema, Subschema } from '../json-schema.js'
import { asSchema, BRANCHES, impliedType, mapParts, mapSubschemas, TESTS, withBranches } from './walk.js'

/** Closes every object that lists `properties` and says nothing of other ones. */
export const closeObjects = (whole: Schema): Schema => mapParts(whole, closeObject)

function closeObject(written: Schema, isRoot = false): Schema {
  const schema = withImpliedType(written)
  const alternativesOnly = !schema.properties && !schema.allOf && !schema.if && !schema.dependentSchemas
  if (alternativesOnly)
    return mapSubschemas(schema, (child, keyword) =>
      TESTS.has(keyword) ? child : closeObject(child, isRoot && BRANCHES.has(keyword)),
    )

  // Branches share one object, so it is closed once, around the fields of them all.
  const forms = withBranches(schema)
  const closed = closeFields(schema, new Set())
  const decided = forms.some((form) => 'additionalProperties' in form || 'unevaluatedProperties' in form)
  // At the root an empty list means "no arguments". Below it, it is how many tools write a free map.
  const listsFields = forms.some(({ properties }) => properties && (isRoot || !isEmpty(properties)))
  if (decided || !listsFields) return closed
  return { ...closed, properties: { ...closed.properties, ...fieldsOfBranches(closed) }, additionalProperties: false }
}

/** A field that only alternatives describe must fit one of those descriptions, whichever alternative applies. */
function fieldsOfBranches(schema: Schema): Record<string, Schema> {
  const always = (form: Schema): Schema[] => [form, ...(form.allOf ?? []).map(asSchema).flatMap(always)]
  const described = (forms: Schema[], name: string): Subschema[] =>
    forms.map((form) => own(form.properties, name)).filter((one) => one !== undefined)
  const forms = withBranches(schema)
  const names = forms
    .flatMap((form) => Object.keys(form.properties ?? {}))
    .filter((name) => own(schema.properties, name) === undefined)
  return Object.fromEntries(
    names.map((name) => [name, described(always(schema), name).length > 0 ? {} : { anyOf: described(forms, name) }]),
  )
}

/** To JSON Schema, `properties` alone also admits any string or number. Nobody who writes it means that. */
function withImpliedType(schema: Schema): Schema {
  if (withBranches(schema).some((form) => form.type || form.enum || 'const' in form)) return schema
  const type = impliedType(schema)
  return type ? { type, ...schema } : schema
}

/** A branch that speaks of a field which its parent has described only adds to that description. */
function closeFields(schema: Schema, described: ReadonlySet<unknown>): Schema {
  const inherited = new Set([...described, ...Object.keys(schema.properties ?? {})])
  return mapSubschemas(schema, (child, keyword, [, name]) => {
    if (TESTS.has(keyword) || (keyword === 'properties' && described.has(name))) return child
    return BRANCHES.has(keyword) ? closeFields(child, inherited) : closeObject(child)
  })
}
