import {
  type Placement,
  placeholdersIn,
  templatesOf,
  type UpstreamCall,
  type UpstreamRule,
} from '../definition/upstreams.js'
import { own } from './json.js'
import type { Schema } from './json-schema.js'
import type { ToolModel } from './model.js'
import { withBranches } from './schema/walk.js'
import type { Spec, ToolSpec, UpstreamSpec } from './spec.js'
import { bytes, milliseconds } from './units.js'

export const METHODS = ['GET', 'HEAD', 'OPTIONS', 'DELETE', 'POST', 'PUT', 'PATCH']
const WITHOUT_BODY = ['GET', 'HEAD', 'OPTIONS', 'DELETE']

export function resolveUpstream(upstream: UpstreamSpec): UpstreamRule {
  const { url, mcp, headers, query, maxReplyBytes, retryAfter, maxSessions, sessionIdle } = upstream
  return {
    kind: mcp === undefined ? 'rest' : 'mcp',
    url: (mcp ?? url ?? '').trim(),
    headers,
    query,
    maxReplyBytes: bytes(maxReplyBytes),
    retryAfterMs: milliseconds(retryAfter),
    ...(mcp !== undefined && { sessions: { max: maxSessions, idleMs: milliseconds(sessionIdle) } }),
  }
}

/** Also of an upstream that has mistakes. */
export const writtenTemplatesOf = ({ url, mcp, headers = {}, query = {} }: UpstreamSpec): string[] =>
  templatesOf({ url: url ?? mcp ?? '', headers, query })

export function parseRequest(request: string): { method: string; path: string } | undefined {
  const [, method = '', path] = /^(\S+) +(\/[^\s#]*)$/.exec(request.trim()) ?? []
  return path !== undefined && METHODS.includes(method) ? { method, path } : undefined
}

export const fieldsOf = (schema: Schema): string[] => [
  ...new Set(withBranches(schema).flatMap((form) => Object.keys(form.properties ?? {}))),
]

/** What `send` states, and each input that the path names. */
export function placementsOf({ send }: ToolSpec, path: string, input: Schema): Placement[] {
  const stated = Object.entries(send).map(([field, written]): Placement => {
    const {
      in: place,
      name = field,
      style,
      explode,
      encoding,
      fileType,
      value,
    } = typeof written === 'string' ? { in: written } : written
    const given = Object.entries({ style, explode, encoding, fileType, value }).filter(([, one]) => one !== undefined)
    return { field, in: place, name, ...Object.fromEntries(given) }
  })
  const fields = fieldsOf(input)
  const implied = [...new Set(placeholdersIn(path))]
    .filter((name) => fields.includes(name) && !stated.some((one) => one.in === 'path' && one.name === name))
    .map((name): Placement => ({ field: name, in: 'path', name }))
  return [...implied, ...stated]
}

export function placeOfOthers(method: string, placements: readonly Placement[]): 'query' | 'body' {
  return WITHOUT_BODY.includes(method) || placements.some((one) => one.in === 'whole-body') ? 'query' : 'body'
}

/** Undefined where neither the tool nor its upstream says. */
export const isUntrusted = (tool: ToolSpec, spec: Spec): boolean | undefined =>
  tool.untrusted ?? (tool.upstream === undefined ? undefined : own(spec.upstreams, tool.upstream)?.untrusted)

export function upstreamCallOf(tool: ToolModel, spec: Spec): UpstreamCall {
  const common = { name: tool.upstream as string }
  if (spec.upstreams[common.name]?.mcp !== undefined) return { kind: 'mcp', ...common, tool: tool.request ?? tool.name }

  const request = parseRequest(tool.request ?? '')
  if (!request) throw new Error(`The request of ${tool.name} was neither accepted nor reported.`)
  const placements = placementsOf(tool, request.path, tool.input)
  return {
    kind: 'rest',
    ...common,
    ...request,
    placements,
    othersIn: placeOfOthers(request.method, placements),
    contentType: tool.contentType ?? 'application/json',
    replyAs: tool.replyAs ?? null,
    fencesText: isUntrusted(tool, spec) ?? true,
  }
}

export const dropsExtraOutput = ({ extraOutput, upstream }: ToolSpec): boolean =>
  extraOutput === undefined ? upstream !== undefined : extraOutput === 'drop'
