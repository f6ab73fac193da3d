// References to shared schemas, wherever they stand in a part of a spec.
import { isObject, mapValues, own } from '../json.js'

const REFERENCE = /"\$ref":"#\/schemas\/([^"/]+)/g

/** The names of the schemas that a value refers to, directly or through others. */
export function usedSchemas(value: unknown, shared: Record<string, unknown>): Set<string> {
  const namesIn = (part: unknown): string[] =>
    [...JSON.stringify(part ?? null).matchAll(REFERENCE)].map(([, name]) => name as string)
  // A set visits what is added while it is walked.
  const used = new Set(namesIn(value))
  for (const name of used) for (const next of namesIn(own(shared, name))) used.add(next)
  return used
}

export function withSchemaNames<Value>(value: Value, names: ReadonlyMap<string, string>): Value {
  if (Array.isArray(value)) return value.map((item) => withSchemaNames(item, names)) as Value
  if (!isObject(value)) return value
  return mapValues(value, (child, key) =>
    key === '$ref' && typeof child === 'string'
      ? child.replace(/(?<=^#\/schemas\/).+/, (name) => names.get(name) ?? name)
      : withSchemaNames(child, names),
  ) as Value
}
