// Gives what was imported the names that it has, or will have, in the spec.
import { isDeepStrictEqual } from 'node:util'
import { filterEntries, type JsonObject, mapValues, own, plainCopy } from '../json.js'
import type { Entry, SourceRecord, ToolEntry } from './record.js'
import { usedSchemas, withSchemaNames } from './references.js'
import { freeName, type ImportedSource, type ImportedSpec } from './source.js'
import { entriesOf, keyOfTool, type Target } from './target.js'

export type Entries = Pick<SourceRecord, 'tools' | 'schemas' | 'resources'>

export interface Matched {
  /** The record, under today's keys and names. */
  before: Entries
  now: Entries
}

export function matchEntries(target: Target, source: ImportedSource): Matched {
  const { files, earlier, upstream } = target
  const before = { schemas: {}, resources: {}, ...earlier, tools: recordedTools(target, source) }
  const used = usedSchemas(source.tools, source.schemas)
  const schemas = filterEntries(source.schemas, (_, name) => used.has(name))
  const isSame = (name: string, mine: JsonObject): boolean =>
    isDeepStrictEqual(mine, schemas[name]) && usedSchemas(mine, {}).size === 0
  const schemaNames = namesFor(Object.keys(schemas), before.schemas, entriesOf(files.data, 'schemas'), isSame)
  const resourceNames = namesFor(
    Object.keys(source.resources),
    before.resources,
    entriesOf(files.data, 'resources'),
    (_, mine) => mine.ownedBy === 'upstream' && !earlier,
  )

  const mine = entriesOf(files.data, 'tools')
  const taken = new Set([...Object.keys(mine), ...Object.values(before.tools).map(({ name }) => name)])
  const written = toolsByKey(target)
  const toolNames = new Map<string, string>()
  const tools = source.tools.map(({ key, name: given, method, path, spec }): [string, ToolEntry] => {
    const name = own(before.tools, key)?.name ?? written.get(key)?.[0] ?? freeName(given, (one) => taken.has(one))
    taken.add(name)
    // A resource must not name a tool that the author has deleted.
    if (own(mine, name) || !own(before.tools, key)) toolNames.set(given, name)
    const ids = spec.ids && mapValues(spec.ids, (resource) => resourceNames.get(resource) ?? resource)
    // An MCP tool goes by its own name there, unless it says otherwise.
    const request = spec.request ?? (name === path ? undefined : path)
    const value = withSchemaNames(inOrder({ ...spec, ids, upstream, request }), schemaNames)
    return [key, { name, given, method, path, value }]
  })

  const resources = mapValues(source.resources, ({ source: place, read, remove, ...rest }, name): Entry => {
    const tool = place && 'tool' in place ? toolNames.get(place.tool) : undefined
    const roles = { read: toolNames.get(read ?? ''), remove: toolNames.get(remove ?? '') }
    const value = plainCopy({ ...rest, source: tool && { ...place, tool }, ...roles })
    return { name: resourceNames.get(name) as string, value }
  })
  const shared = mapValues(schemas, (schema, name) => ({
    name: schemaNames.get(name) as string,
    value: withSchemaNames(plainCopy(schema), schemaNames),
  }))
  return { before, now: { tools: Object.fromEntries(tools), schemas: shared, resources } }
}

function inOrder({ title, description, upstream, request, ...rest }: ImportedSpec): JsonObject {
  return plainCopy({ title, description, upstream, request, ...rest })
}

function toolsByKey({ files, upstream }: Target): Map<string, string[]> {
  const byKey = new Map<string, string[]>()
  for (const [name, tool] of Object.entries(entriesOf(files.data, 'tools'))) {
    const key = keyOfTool(name, tool)
    if (tool.upstream === upstream) byKey.set(key, [...(byKey.get(key) ?? []), name])
  }
  return byKey
}

/** Follows a tool that the author has renamed, and an operation that the source has moved. */
function recordedTools(target: Target, source: ImportedSource): Record<string, ToolEntry> {
  const recorded = target.earlier?.tools ?? {}
  const mine = entriesOf(target.files.data, 'tools')
  const written = toolsByKey(target)
  const keys = new Set(target.identity.keys)
  const askedFor = new Set(source.tools.filter(({ isAskedFor }) => isAskedFor).map(({ key }) => key))
  const keysByName = new Map(Object.entries(recorded).map(([key, { name }]) => [name, key]))
  const isOfTwin = (name: string, key: string): boolean => keysByName.get(name)?.startsWith(`${key} `) === true
  const entries = Object.entries(recorded).flatMap(([key, entry]) => {
    // Several operations may have one request, and the tools of the others are not this one renamed.
    const callers = (written.get(key) ?? []).filter((name) => name === entry.name || !isOfTwin(name, key))
    if (callers.length === 0 && !own(mine, entry.name) && askedFor.has(key)) return []
    const isInPlace = callers.includes(entry.name) || (callers.length === 0 && own(mine, entry.name))
    const moved = keys.has(key)
      ? undefined
      : source.tools.find((one) => one.name === entry.given && !own(recorded, one.key))
    return [[moved?.key ?? key, { ...entry, name: isInPlace ? entry.name : (callers[0] ?? entry.name) }]]
  })
  return Object.fromEntries(entries)
}

/** A name that the author uses for something else is left to the author. */
function namesFor(
  names: readonly string[],
  recorded: Record<string, Entry>,
  mine: Record<string, JsonObject>,
  isSame: (name: string, mine: JsonObject) => boolean,
): Map<string, string> {
  const taken = new Set([...Object.keys(mine), ...Object.values(recorded).map(({ name }) => name)])
  const chosen = names.map((name) => {
    const existing = own(mine, name)
    const known = own(recorded, name)?.name ?? (existing && isSame(name, existing) ? name : undefined)
    const free = known ?? freeName(name, (one) => taken.has(one) || (one !== name && names.includes(one)))
    taken.add(free)
    return [name, free] as const
  })
  return new Map(chosen)
}
