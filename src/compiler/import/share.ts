// Moves what several tools repeat under `schemas`, where the source did not name it or its name was lost.
import { filterEntries, isEmpty, own } from '../json.js'
import type { Schema } from '../json-schema.js'
import { mapSubschemas } from '../schema/walk.js'
import { sharedNameIn } from './schema/example.js'
import { sharedName } from './schema/importer.js'
import { freeName, type ImportedTool } from './source.js'

/** The inputs of a tool that are the fields of its body, and what the source calls that. */
export interface BodyFields {
  name?: string
  fields: string[]
}

/** Below this many characters, a schema reads better in place. */
const WORTH_SHARING = 200
const MIN_USES = { parts: 2, leaf: 3 }

function declare(shared: Record<string, Schema>, name: string, schema: Schema): Schema {
  const free = freeName(name, (one) => Object.hasOwn(shared, one))
  shared[free] = schema
  return { $ref: `#/schemas/${free}` }
}

/** A body that two tools take, as those that create and replace a thing do, is written once. */
export function shareBodies(bodies: ReadonlyMap<ImportedTool, BodyFields>, shared: Record<string, Schema>): void {
  const groups = new Map<string, { body: Schema; name: string; tools: ImportedTool[] }>()
  for (const [tool, { name, fields }] of bodies) {
    const { properties = {}, required = [], additionalProperties } = tool.spec.input ?? {}
    if (fields.length === 0 || additionalProperties !== undefined) continue
    const needed = required.filter((field) => fields.includes(field))
    const body = {
      type: 'object',
      ...(needed.length > 0 && { required: needed }),
      properties: filterEntries(properties, (_, field) => fields.includes(field)),
    }
    const text = JSON.stringify(body)
    if (name === undefined && text.length < WORTH_SHARING) continue
    if (!groups.has(text)) groups.set(text, { body, name: sharedName(name ?? tool.name, 'input'), tools: [] })
    groups.get(text)?.tools.push(tool)
  }
  for (const [text, { body, name, tools }] of groups) {
    const { description: _description, ...namesake } = own(shared, name) ?? {}
    const isDeclared = JSON.stringify(namesake) === text
    if (tools.length < MIN_USES.parts && !isDeclared) continue
    const reference = isDeclared ? { $ref: `#/schemas/${name}` } : declare(shared, name, body)
    const isOwn = (field: string): boolean => own(body.properties, field) === undefined
    for (const { spec } of tools) {
      const properties = filterEntries(spec.input?.properties ?? {}, (_, field) => isOwn(field))
      const required = spec.input?.required?.filter(isOwn) ?? []
      spec.input = {
        ...reference,
        ...(required.length > 0 && { required }),
        ...(!isEmpty(properties) && { properties }),
      }
    }
  }
}

/** An input with the fields of its shared body in place again. */
export function withBodyInPlace({ $ref, ...input }: Schema, shared: Record<string, Schema>): Schema {
  const body = $ref === undefined ? undefined : own(shared, sharedNameIn($ref))
  if (!body) return input
  const required = [...(input.required ?? []), ...(body.required ?? [])]
  return { type: 'object', required, properties: { ...input.properties, ...body.properties } }
}

/** A shared part is named after the first place that has it. */
export function shareRepeats(tools: readonly ImportedTool[], shared: Record<string, Schema>): void {
  const uses = new Map<string, number>()
  const count = (schema: Schema): Schema => {
    const text = JSON.stringify(schema)
    if (text.length < WORTH_SHARING || schema.$ref) return schema
    uses.set(text, (uses.get(text) ?? 0) + 1)
    return uses.get(text) === 1 ? mapSubschemas(schema, count) : schema
  }
  const references = new Map<string, Schema>()
  const within = (schema: Schema, name: string): Schema =>
    mapSubschemas(schema, (child, keyword, [, field]) =>
      share(child, keyword === 'properties' ? `${name.split('.')[0]}.${field}` : name),
    )
  const share = (schema: Schema, name: string): Schema => {
    const text = JSON.stringify(schema)
    const least = schema.properties || schema.items || schema.anyOf ? MIN_USES.parts : MIN_USES.leaf
    if ((uses.get(text) ?? 0) < least) return within(schema, name)
    if (!references.has(text)) references.set(text, declare(shared, sharedName(name, 'output'), within(schema, name)))
    return references.get(text) as Schema
  }

  for (const { spec } of tools) {
    if (spec.input) mapSubschemas(spec.input, count)
    if (spec.output) count(spec.output)
  }
  for (const { name, spec } of tools) {
    if (spec.input) spec.input = within(spec.input, name)
    if (spec.output) spec.output = share(spec.output, `${name}.reply`)
  }
}
