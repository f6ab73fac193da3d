// The spec that a source is imported into, and the upstream that stands for the source there.
import { join } from 'node:path'
import { variablesIn } from '../../definition/upstreams.js'
import { filterEntries, isObject, type JsonObject, own } from '../json.js'
import { type Headers, tellCallersApart, withHeaders } from './headers.js'
import { type Records, readRecords, type SourceRecord } from './record.js'
import { freeName, type Identity, keyOf, type Selection } from './source.js'
import { SpecFiles } from './spec-files.js'

export interface ImportOptions {
  /** The project's folder. */
  root: string
  service: string
  /** From `parseHeaders`. */
  headers: Headers
  selection?: Selection
  check?: boolean
}

export interface Target {
  options: ImportOptions
  identity: Identity
  files: SpecFiles
  records: Records
  /** The upstream's name in the spec. */
  upstream: string
  /** Its address there. */
  address: string
  earlier?: SourceRecord
  /** Those of the spec, and over them those that were given. */
  headers: Headers
  /** The names of the query parameters that the spec sends with every request. */
  query: string[]
  namesCaller: boolean
}

const USUAL_VARIABLE = 'UPSTREAM_URL'

export function entriesOf(data: JsonObject, section: string): Record<string, JsonObject> {
  const entries = data[section]
  return isObject(entries) ? (filterEntries(entries, isObject) as Record<string, JsonObject>) : {}
}

/** The operation that a tool of the spec calls. */
export const keyOfTool = (name: string, tool: JsonObject): string => keyOf(String(tool.request ?? name))

const textsOf = (map: unknown): Headers =>
  isObject(map) ? (filterEntries(map, (value) => typeof value === 'string') as Headers) : {}

export function openTarget(options: ImportOptions, identity: Identity): Target {
  const files = new SpecFiles(join(options.root, 'spec', options.service))
  const records = files.isNew ? {} : followRenames(readRecords(files.folder), files.data)
  const upstreams = entriesOf(files.data, 'upstreams')
  const upstream = chooseUpstream(identity, records, files.data)
  const written = own(upstreams, upstream) ?? {}
  const earlier = own(records, upstream)

  const addressOf = (one: JsonObject): string => String(one.url ?? one.mcp ?? '')
  const isTaken = Object.values(upstreams).some((one) => variablesIn(addressOf(one)).includes(USUAL_VARIABLE))
  const variable = isTaken ? `${upstream.toUpperCase().replaceAll(/\W/g, '_')}_URL` : USUAL_VARIABLE
  const address = addressOf(written) || `\${${variable}}`
  // A check is of the source, so what the author has done to the headers since must not show in it.
  const asImported = options.check ? earlier : undefined
  const headers = asImported?.headers ?? withHeaders(textsOf(written.headers), options.headers)
  const query = textsOf(written.query)
  const namesCaller = tellCallersApart([address, ...Object.values(headers), ...Object.values(query)])
  return {
    options,
    identity,
    files,
    records,
    upstream,
    address,
    earlier,
    headers,
    query: Object.keys(query),
    namesCaller,
  }
}

/** The upstream whose tools call most of these operations. */
function upstreamCalling(keys: readonly string[], kind: Identity['kind'], data: JsonObject): string | undefined {
  const wanted = new Set(keys)
  const tools = Object.entries(entriesOf(data, 'tools')).filter(([name, tool]) => wanted.has(keyOfTool(name, tool)))
  const counts = Object.entries(entriesOf(data, 'upstreams'))
    .filter(([, upstream]) => 'mcp' in upstream === (kind === 'mcp'))
    .map(([name]) => ({ name, count: tools.filter(([, tool]) => tool.upstream === name).length }))
  return counts.filter(({ count }) => count > 0).sort((a, b) => b.count - a.count)[0]?.name
}

function followRenames(records: Records, data: JsonObject): Records {
  const upstreams = entriesOf(data, 'upstreams')
  const entries = Object.entries(records).map(([name, record]) => {
    const renamed = own(upstreams, name) ? name : upstreamCalling(Object.keys(record.tools), record.kind, data)
    return [renamed !== undefined && !own(records, renamed) ? renamed : name, record]
  })
  return Object.fromEntries(entries)
}

/** Another API gets an upstream of its own, and never replaces the tools of the first. */
function chooseUpstream({ kind, title, keys }: Identity, records: Records, data: JsonObject): string {
  const upstreams = entriesOf(data, 'upstreams')
  const known = new Set(keys)
  const likeness = (record: SourceRecord): number => {
    const recorded = Object.keys(record.tools)
    return recorded.filter((key) => known.has(key)).length / (recorded.length || 1) + (record.title === title ? 1 : 0)
  }
  const [best] = Object.entries(records)
    .filter(([, record]) => record.kind === kind && likeness(record) >= 0.5)
    .sort(([, a], [, b]) => likeness(b) - likeness(a))
  if (best) return best[0]

  const tools = Object.values(entriesOf(data, 'tools'))
  const isUnused = (name: string): boolean =>
    'mcp' in (upstreams[name] ?? {}) === (kind === 'mcp') && !tools.some((tool) => tool.upstream === name)
  const handWritten = [upstreamCalling(keys, kind, data), ...Object.keys(upstreams).filter(isUnused)]
  return (
    handWritten.find((name) => name !== undefined && !own(records, name)) ??
    freeName(kind === 'mcp' ? 'mcp' : 'api', (name) => Object.hasOwn(upstreams, name) || Object.hasOwn(records, name))
  )
}
