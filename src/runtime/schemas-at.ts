import { isObject, parsePointer, placesAt } from './json.js'

/** The keywords of a published schema that the runtime reads. */
export interface Schema {
  $ref?: string
  type?: string | string[]
  format?: string
  description?: string
  properties?: Record<string, Schema>
  additionalProperties?: Schema
  prefixItems?: Schema[]
  items?: Schema
  allOf?: Schema[]
  anyOf?: Schema[]
  oneOf?: Schema[]
}

function withBranches(schemas: (Schema | undefined)[], root: Schema): Schema[] {
  // A set visits what is added while it is walked, and ends a cycle of references.
  const found = new Set(schemas)
  for (const schema of found) {
    if (!schema) continue
    const { $ref, allOf = [], anyOf = [], oneOf = [] } = schema
    // Only an input that is listed as written has references.
    const targets = $ref ? placesAt(root, parsePointer($ref)).map(({ parent, key }) => parent[key] as Schema) : []
    for (const branch of [...targets, ...allOf, ...anyOf, ...oneOf]) found.add(branch)
  }
  return [...found].filter((schema): schema is Schema => isObject(schema))
}

function childrenOf({ properties = {}, additionalProperties, prefixItems, items }: Schema, step: string): Schema[] {
  const property = Object.hasOwn(properties, step) ? properties[step] : additionalProperties
  return [property, prefixItems?.[Number(step)] ?? items].filter((child) => child !== undefined)
}

/** Every schema that may describe the value at these steps, alternatives included. */
export function schemasAt(root: Schema, steps: readonly string[]): Schema[] {
  let schemas = withBranches([root], root)
  for (const step of steps) {
    const children = schemas.flatMap((schema) => childrenOf(schema, step))
    schemas = withBranches(children, root)
  }
  return schemas
}

export function hasType({ type }: Schema, wanted: string): boolean {
  return Array.isArray(type) ? type.includes(wanted) : type === wanted
}
