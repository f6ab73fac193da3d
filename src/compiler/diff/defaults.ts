import { isDeepStrictEqual } from 'node:util'
import { mapValues } from '../json.js'
import type { Schema } from '../json-schema.js'
import { isSchema, mapSubschemas } from '../schema/walk.js'

/** The schema's defaults at every depth, by where they are. */
function defaultsIn(schema: Schema, place = '', found = new Map<string, unknown>()): Map<string, unknown> {
  if ('default' in schema) found.set(place, schema.default)
  mapSubschemas(schema, (child, _, steps) => {
    defaultsIn(child, `${place}/${steps.join('/')}`, found)
    return child
  })
  return found
}

/** Whether some default of the old schema is another in the new one, or is gone. */
export function losesDefaults(before: Schema, after: Schema): boolean {
  const kept = defaultsIn(after)
  return [...defaultsIn(before)].some(([place, value]) => !isDeepStrictEqual(value, kept.get(place)))
}

/** No default is filled in inside `anyOf` or `oneOf`, so a required field there must be sent whatever its default. */
export function withoutIdleDefaults(schema: Schema, isAlternative = false): Schema {
  const walked = mapSubschemas(schema, (child, keyword) =>
    withoutIdleDefaults(child, isAlternative || keyword === 'anyOf' || keyword === 'oneOf'),
  )
  if (!isAlternative || !walked.properties) return walked
  const properties = mapValues(walked.properties, (field, name) => {
    if (!isSchema(field) || !schema.required?.includes(name)) return field
    const { default: _default, ...rest } = field
    return rest
  })
  return { ...walked, properties }
}
