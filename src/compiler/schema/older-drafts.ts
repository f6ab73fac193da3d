import { isObject, type JsonObject } from '../json.js'
import { subschemasOf } from './walk.js'

/** An escape that only JavaScript's older mode allows, as Zod 3's `\-`. Each means the character itself. */
const ESCAPE = /\\(.)/gs
const NEEDS_NO_ESCAPE = /[ !"#%&',:;<=>@_`~-]/

/** Rewrites in place what draft 7, draft 4 and OpenAPI 3.0 spell differently. It runs before the spec is checked. */
export function updateOlderDrafts({ schemas, tools }: JsonObject): void {
  const entries = (section: unknown): JsonObject[] => (isObject(section) ? Object.values(section).filter(isObject) : [])
  for (const schema of entries(schemas)) update(schema)
  // At a tool's root, `example` is more likely the tool's own, indented too far.
  for (const root of entries(tools).flatMap(({ input, output }) => [input, output])) update(root, { isRoot: true })
}

function update(schema: unknown, { isRoot = false } = {}): void {
  if (!isObject(schema)) return
  for (const [exclusive, inclusive] of Object.entries({ exclusiveMinimum: 'minimum', exclusiveMaximum: 'maximum' })) {
    if (schema[exclusive] === false) delete schema[exclusive]
    if (schema[exclusive] === true && inclusive in schema) rename(schema, inclusive, exclusive)
  }
  if (Array.isArray(schema.items) && schema.items.length > 0 && !schema.prefixItems) {
    // One schema in a list, with no bound, is more often a slip for `items: { ... }`.
    const isTuple = schema.items.length > 1 || 'additionalItems' in schema || 'maxItems' in schema
    if (isTuple) rename(schema, 'items', 'prefixItems')
    if ('additionalItems' in schema) rename(schema, 'additionalItems', 'items')
  }
  if ('example' in schema && !isRoot) {
    schema.examples ??= [schema.example]
    delete schema.example
  }
  // A field called `xml` that was written outside `properties` has a type, and stays a mistake.
  for (const note of ['xml', 'externalDocs']) if (isObject(schema[note]) && !schema[note].type) delete schema[note]
  if (typeof schema.pattern === 'string' && !compiles(schema.pattern)) {
    schema.pattern = schema.pattern.replace(ESCAPE, (all, character: string) =>
      NEEDS_NO_ESCAPE.test(character) ? `\\x${character.charCodeAt(0).toString(16)}` : all,
    )
  }
  for (const child of subschemasOf(schema)) update(child)
}

function rename(schema: JsonObject, from: string, to: string): void {
  schema[to] = schema[from]
  delete schema[from]
}

function compiles(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, 'u'))
  } catch {
    return false
  }
}
