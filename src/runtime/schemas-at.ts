import { isObject, parsePointer, placesAt } from '../definition/json.js'

/** The keywords of a schema that the runtime reads. */
export interface Schema {
  $ref?: string
  type?: string | string[]
  enum?: unknown[]
  const?: unknown
  format?: string
  description?: string
  properties?: Record<string, Schema>
  required?: string[]
  additionalProperties?: Schema | boolean
  prefixItems?: Schema[]
  items?: Schema
  allOf?: Schema[]
  anyOf?: Schema[]
  oneOf?: Schema[]
  then?: Schema
  else?: Schema
  'x-untrusted'?: boolean
  /** In a tool's shape: an alternative that takes any object. */
  free?: true
}

/** A key or an index. */
export type Step = string | number

function withBranches(schemas: (Schema | boolean | undefined)[], root: Schema): Schema[] {
  // A set visits what is added while it is walked, and ends a cycle of references.
  const found = new Set(schemas)
  for (const schema of found) {
    if (typeof schema !== 'object') continue
    const { $ref, allOf = [], anyOf = [], oneOf = [] } = schema
    // Only a recursive schema has references.
    const targets = $ref ? placesAt(root, parsePointer($ref)).map(({ parent, key }) => parent[key] as Schema) : []
    for (const branch of [...targets, ...allOf, ...anyOf, ...oneOf, schema.then, schema.else]) found.add(branch)
  }
  return [...found].filter((schema): schema is Schema => isObject(schema))
}

/** The schemas of one place in a value. Those below it are worked out once, however many values ask. */
export class Position {
  /** The steps that some schema names. All others lead to one position. */
  private readonly named: Set<string>
  private readonly below = new Map<string | undefined, Position>()

  constructor(
    readonly schemas: Schema[],
    private readonly root: Schema,
  ) {
    this.named = new Set(schemas.flatMap((schema) => Object.keys({ ...schema.prefixItems, ...schema.properties })))
  }

  get namesAny(): boolean {
    return this.named.size > 0
  }

  names(key: string): boolean {
    return this.named.has(key)
  }

  at(step: Step): Position {
    if (this.schemas.length === 0) return this
    const name = this.named.size > 0 && this.named.has(String(step)) ? String(step) : undefined
    let position = this.below.get(name)
    if (!position) {
      const children = this.schemas.flatMap(({ properties = {}, additionalProperties, prefixItems, items }) => [
        name !== undefined && Object.hasOwn(properties, name) ? properties[name] : additionalProperties,
        prefixItems?.[Number(name)] ?? items,
      ])
      position = new Position(withBranches(children, this.root), this.root)
      this.below.set(name, position)
    }
    return position
  }
}

/** Gives every schema that may describe the value at some steps, alternatives included. */
export type SchemasAt = (steps: readonly Step[]) => Schema[]

export const topOf = (root: Schema): Position => new Position(withBranches([root], root), root)

export function schemasIn(root: Schema): SchemasAt {
  let top: Position | undefined
  return (steps) => {
    top ??= topOf(root)
    return steps.reduce<Position>((position, step) => position.at(step), top).schemas
  }
}

export function hasType({ type }: Schema, wanted: string): boolean {
  return Array.isArray(type) ? type.includes(wanted) : type === wanted
}
