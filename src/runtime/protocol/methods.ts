import type { Definition } from '../definition.js'
import { Refusal } from '../refusal.js'
import { LEGACY_REVISIONS, MODERN_REVISION, type Revision } from '../revisions.js'
import { legacyRevision } from './eras.js'
import { isCallShaped, type Message, type RequestId } from './messages.js'

export type Result = { _meta?: object }

const CAPABILITIES = { tools: {} }
/** Every caller gets the same list, so that an OAuth client sees what it could step up to. A deploy may change it. */
const CACHE_HINTS = { ttlMs: 0, cacheScope: 'public' }

/** Answers every request but the call of a known tool. */
export function answerMethod(
  { method, params }: Message,
  revision: Revision | undefined,
  { name, version, instructions, listing }: Definition,
): object | Refusal {
  const isModern = revision === MODERN_REVISION
  const described = { capabilities: CAPABILITIES, instructions: instructions ?? undefined }

  if (method === 'tools/call') return new Refusal(isCallShaped(params) ? 'unknown_tool' : 'invalid_params')
  if (method === 'tools/list') {
    // There is one page, so no cursor can be one of ours.
    if (params.cursor != null) return new Refusal('invalid_params')
    return isModern ? { tools: listing, ...CACHE_HINTS } : { tools: listing }
  }
  if (isModern && method === 'server/discover') {
    return { supportedVersions: [MODERN_REVISION], ...described, ...CACHE_HINTS }
  }
  if (!isModern && method === 'initialize') {
    const protocolVersion = legacyRevision(params.protocolVersion) ?? LEGACY_REVISIONS.at(-1)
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
