import { isDeepStrictEqual } from 'node:util'
import { type JsonObject, own } from '../json.js'
import type { Entries, Matched } from './match.js'
import type { ToolEntry } from './record.js'
import { usedSchemas } from './references.js'
import { entriesOf, keyOfTool, type Target } from './target.js'

/** How the source differs from what was last imported, by the names of the tools. */
export interface Drift {
  added: string[]
  changed: string[]
  removed: string[]
}

export const hasDrifted = ({ added, changed, removed }: Drift): boolean =>
  added.length + changed.length + removed.length > 0

export function driftOf({ files, upstream, identity, earlier }: Target, { before, now }: Matched): Drift {
  const mine = entriesOf(files.data, 'tools')
  const isInSpec = ({ name }: ToolEntry): boolean => own(mine, name) !== undefined
  const [older, newer] = [before, now].map(wholeToolIn) as [WholeTool, WholeTool]
  const drift: Drift = { added: [], changed: [], removed: [] }
  for (const [key, entry] of Object.entries(now.tools)) {
    const base = own(before.tools, key)
    if (!base && !isInSpec(entry)) drift.added.push(entry.name)
    if (base && isInSpec(entry) && !isDeepStrictEqual(older(base), newer(entry))) drift.changed.push(entry.name)
  }
  for (const [key, entry] of Object.entries(before.tools)) {
    if (!own(now.tools, key) && isInSpec(entry)) drift.removed.push(entry.name)
  }
  if (earlier) return drift

  // With no record, all that shows is a tool that calls what the source does not have.
  const keys = new Set(identity.keys)
  const lost = Object.entries(mine).filter(
    ([name, tool]) => tool.upstream === upstream && !keys.has(keyOfTool(name, tool)),
  )
  return { ...drift, removed: lost.map(([name]) => name) }
}

type WholeTool = (entry: ToolEntry) => unknown

/** A tool with its schemas, and without what follows from the author's names and headers. */
function wholeToolIn({ schemas }: Entries): WholeTool {
  const shared: JsonObject = Object.fromEntries(Object.values(schemas).map(({ name, value }) => [name, value]))
  return ({ method, path, value: { upstream: _upstream, request: _request, ids: _ids, ...tool } }) => ({
    ...{ method, path, tool },
    schemas: Object.fromEntries([...usedSchemas(tool, shared)].map((name) => [name, own(shared, name)])),
  })
}
