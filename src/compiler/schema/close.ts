import { BRANCHES, mapSubschemas, type Schema, TESTS, withBranches } from './walk.js'

/** Closes every object that lists `properties` and says nothing of other ones. */
export function closeObjects(schema: Schema): Schema {
  const alternativesOnly = !schema.properties && !schema.allOf && !schema.if && !schema.dependentSchemas
  if (alternativesOnly)
    return mapSubschemas(schema, (child, keyword) => (TESTS.has(keyword) ? child : closeObjects(child)))

  // Branches share one object, so it is closed once, around the fields of them all.
  const forms = withBranches(schema)
  const names = forms.flatMap((form) => Object.keys(form.properties ?? {}))
  const closed = closeFields(schema, new Set())
  const decided = forms.some((form) => 'additionalProperties' in form || 'unevaluatedProperties' in form)
  if (decided || !forms.some((form) => form.properties)) return closed
  const added = names.filter((name) => !Object.hasOwn(closed.properties ?? {}, name)).map((name) => [name, {}])
  return { ...closed, properties: { ...closed.properties, ...Object.fromEntries(added) }, additionalProperties: false }
}

/** A branch that speaks of a field which its parent has described only adds to that description. */
function closeFields(schema: Schema, described: ReadonlySet<unknown>): Schema {
  const inherited = new Set([...described, ...Object.keys(schema.properties ?? {})])
  return mapSubschemas(schema, (child, keyword, [, name]) => {
    if (TESTS.has(keyword) || (keyword === 'properties' && described.has(name))) return child
    return BRANCHES.has(keyword) ? closeFields(child, inherited) : closeObjects(child)
  })
}
