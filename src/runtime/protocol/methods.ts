import type { Definition } from '../../definition/definition.js'
import { MODERN_REVISION, NEWEST_LEGACY_REVISION, type Revision } from '../../definition/revisions.js'
import { Refusal } from '../refusal.js'
import { legacyRevision } from './eras.js'
import { isCallShaped, type Message, type RequestId } from './messages.js'

export type Result = { _meta?: object }

const CAPABILITIES = { tools: {} }
/** This revision has a server declare each list that it answers, even an empty one. */
const MODERN_CAPABILITIES = { ...CAPABILITIES, resources: {}, prompts: {} }
/** Every caller gets the same list, so that an OAuth client sees what it could step up to. A deploy may change it. */
const CACHE_HINTS = { ttlMs: 0, cacheScope: 'public' }
/** The field that each list is given in. Some clients ask for them all, and give up on an unknown method. */
const LISTS = new Map<string | undefined, string>([
  ['tools/list', 'tools'],
  ['resources/list', 'resources'],
  ['resources/templates/list', 'resourceTemplates'],
  ['prompts/list', 'prompts'],
])

/** Answers every request but the call of a known tool. */
export function answerMethod(
  { method, params }: Message,
  revision: Revision | undefined,
  { name, version, instructions, listing }: Definition,
): object | Refusal {
  const isModern = revision === MODERN_REVISION
  const capabilities = isModern ? MODERN_CAPABILITIES : CAPABILITIES
  const described = { capabilities, instructions: instructions ?? undefined }

  if (method === 'tools/call') return new Refusal(isCallShaped(params) ? 'unknown_tool' : 'invalid_params')
  const listed = LISTS.get(method)
  if (listed) {
    // There is one page, so no cursor can be one of ours.
    if (params.cursor != null) return new Refusal('invalid_params')
    return { [listed]: listed === 'tools' ? listing : [], ...(isModern && CACHE_HINTS) }
  }
  if (isModern && (method === 'resources/read' || method === 'prompts/get')) return new Refusal('invalid_params')
  if (isModern && method === 'server/discover') {
    return { supportedVersions: [MODERN_REVISION], ...described, ...CACHE_HINTS }
  }
  if (!isModern && method === 'initialize') {
    const protocolVersion = legacyRevision(params.protocolVersion) ?? NEWEST_LEGACY_REVISION
    return { protocolVersion, serverInfo: { name, version }, ...described }
  }
  return !isModern && method === 'ping' ? {} : new Refusal('method_not_found')
}

/** Each era's clients reject the other's results: modern ones need `resultType`, and legacy ones refuse it. */
export function rpcResult(
  id: RequestId,
  result: Result,
  revision: Revision | undefined,
  definition: Definition,
): object {
  if (revision !== MODERN_REVISION) return { jsonrpc: '2.0', id, result }
  const serverInfo = { name: definition.name, version: definition.version }
  const _meta = { ...result._meta, 'io.modelcontextprotocol/serverInfo': serverInfo }
  return { jsonrpc: '2.0', id, result: { ...result, resultType: 'complete', _meta } }
}
