import { suggest } from '../../definition/suggest.js'
import {
  CALLER_VALUES,
  isCallerValue,
  namesTheCaller,
  piecesOfTemplate,
  placeholdersIn,
  templatesOf,
} from '../../definition/upstreams.js'
import type { Path, Report } from '../diagnostics.js'
import { isEmpty, own } from '../json.js'
import type { Spec, ToolSpec, UpstreamSpec } from '../spec.js'
import { resolveUpstream } from '../upstreams.js'
import { checkHeaderName, checkRequest } from './requests.js'
import type { ToolSchemas } from './schemas.js'

const REST_KEYS = ['send', 'contentType', 'replyAs'] as const
const OWNERSHIP_FIX = 'Add a header such as X-Org: "{account.externalId}" to the upstream.'

export function checkUpstreams(spec: Spec, schemas: ReadonlyMap<string, ToolSchemas>, report: Report): void {
  for (const [name, upstream] of Object.entries(spec.upstreams)) checkUpstream(['upstreams', name], upstream, report)
  for (const [name, { table, ownedBy }] of Object.entries(spec.resources)) {
    if (ownedBy && table)
      report.add('conflict', ['resources', name, 'ownedBy'], 'stands beside table. Remove one of the two.')
  }
  for (const [name, tool] of Object.entries(spec.tools)) {
    const path = ['tools', name]
    const named = checkRoute(path, tool, spec, schemas.get(name) ?? {}, report)
    if (named) checkOwnership(path, tool, spec, named, report)
  }
}

function checkUpstream(path: Path, { url, mcp, headers, query }: UpstreamSpec, report: Report): void {
  const [key, address] = mcp === undefined ? ['url', url] : ['mcp', mcp]
  if (url !== undefined && mcp !== undefined)
    report.add('conflict', [...path, 'mcp'], 'stands beside url. Remove one of the two.')
  else if (address === undefined) {
    if (!report.hasDiscardedWithin(path))
      report.add('missing-key', path, 'has no address. Add url for a REST API, or mcp for an MCP server.')
  } else {
    checkTemplate([...path, key], address, report)
    const [first] = piecesOfTemplate(address.trim())
    if (!first || !('variable' in first || ('text' in first && /^https?:\/\//i.test(first.text)))) {
      report.add(
        'invalid-value',
        [...path, key],
        `must begin with http://, https:// or a variable such as \${UPSTREAM_URL}.`,
      )
    }
  }
  for (const [name, value] of Object.entries(query)) checkTemplate([...path, 'query', name], value, report)
  const seen = new Set<string>()
  for (const [name, value] of Object.entries(headers)) {
    const at = [...path, 'headers', name]
    checkTemplate(at, value, report)
    checkHeaderName(at, name, report)
    if (seen.has(name.toLowerCase()))
      report.add('duplicate', at, 'is given twice, since case does not count in a header. Remove one.')
    seen.add(name.toLowerCase())
  }
}

function checkTemplate(path: Path, template: string, report: Report): void {
  for (const name of placeholdersIn(template).filter((one) => !isCallerValue(one))) {
    const choices = `It may use ${CALLER_VALUES.map((one) => `{${one}}`).join(', ')}, and \${NAME} for the environment.`
    report.add(
      'placeholder',
      path,
      `uses {${name}}, which has no value here. ${suggest(name, CALLER_VALUES) ?? choices}`,
    )
  }
  if (/\p{Cc}/u.test(template))
    report.add('invalid-value', path, 'holds a line break or another control character. Remove it.')
}

/** Returns what the tool's requests say of the caller, or undefined if a mistake leaves that in doubt. */
function checkRoute(
  path: Path,
  tool: ToolSpec,
  spec: Spec,
  schemas: ToolSchemas,
  report: Report,
): string[] | undefined {
  const refuse = (keys: readonly (keyof ToolSpec)[], problem: string): void => {
    const isGiven = (key: keyof ToolSpec): boolean => (key === 'send' ? !isEmpty(tool.send) : tool[key] !== undefined)
    for (const key of keys.filter(isGiven)) report.add('conflict', [...path, key], problem)
  }
  if (report.isDiscarded([...path, 'upstream'])) return undefined
  if (tool.upstream === undefined) {
    refuse(['request', ...REST_KEYS], 'is for a tool with an upstream. Add upstream, or remove it.')
    return []
  }
  if (!report.expectDeclared([...path, 'upstream'], tool.upstream, 'upstreams', spec.upstreams)) return undefined
  const upstream = spec.upstreams[tool.upstream] as UpstreamSpec
  if (report.hasDiscardedWithin(['upstreams', tool.upstream])) return undefined
  const named = templatesOf(resolveUpstream(upstream)).flatMap(placeholdersIn)
  if (upstream.mcp !== undefined) {
    refuse(REST_KEYS, `is for a REST API, and ${tool.upstream} is an MCP server. Remove it.`)
    return named
  }
  for (const [field, placement] of Object.entries(tool.send)) {
    if (typeof placement === 'object' && placement.value)
      checkTemplate([...path, 'send', field, 'value'], placement.value, report)
  }
  const ofRequest = checkRequest(path, tool, upstream, schemas, report)
  return ofRequest && [...named, ...ofRequest]
}

/** An upstream that is not told who calls would show every account the same rows. */
function checkOwnership(path: Path, tool: ToolSpec, { resources }: Spec, named: string[], report: Report): void {
  for (const [pointer, resource] of Object.entries(tool.ids)) {
    const { ownedBy, visibility } = own(resources, resource) ?? {}
    if (!ownedBy) continue
    const mistake = (problem: string): void =>
      report.add(
        'conflict',
        [...path, 'ids', pointer],
        `names ${resource}, which has ownedBy: upstream, and ${problem}`,
      )
    if (tool.upstream === undefined) {
      mistake(
        'this tool has no upstream, so nothing would check the id. Give it one, or give the resource an owns handler instead.',
      )
    } else if (!named.some(namesTheCaller)) {
      const why = named.includes('user') ? ' {user} is not enough, since two accounts may have users of one name.' : ''
      mistake(
        `the request does not name the caller, so every account would reach every ${resource}.${why} ${OWNERSHIP_FIX}`,
      )
    } else if (visibility === 'user' && !named.includes('user') && !named.includes('credential')) {
      mistake('it is private to a user, whom the request does not name. Send {user} or {credential} too.')
    }
  }
}
