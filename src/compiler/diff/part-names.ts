import type { Schema } from '../json-schema.js'
import { mapParts, mapSubschemas, partName, partReference, partsOf } from '../schema/walk.js'

/** No caller sees what a recursive schema's parts are called, so those with a new name take the names that have gone. */
export function withPartNamesOf(older: Schema, newer: Schema): Schema {
  const namesOnlyIn = (one: Schema, other: Schema): string[] =>
    Object.keys(partsOf(one)).filter((name) => !Object.hasOwn(partsOf(other), name))
  const gone = namesOnlyIn(older, newer)
  const added = namesOnlyIn(newer, older)
  if (gone.length === 0 || added.length === 0) return newer

  const oldName = (name: string): string => gone[added.indexOf(name)] ?? name
  const rename = (schema: Schema): Schema => ({
    ...mapSubschemas(schema, rename),
    ...(schema.$ref?.startsWith(partReference('')) && { $ref: partReference(oldName(partName(schema.$ref))) }),
  })
  const renamed = mapParts(newer, rename)
  const parts = Object.entries(partsOf(renamed)).map(([name, part]) => [oldName(name), part])
  return { ...renamed, $defs: Object.fromEntries(parts) }
}
