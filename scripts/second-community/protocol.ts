// Answers the JSON-RPC of a body, in the revisions that open with initialize and in the one that does not.
import type { IncomingHttpHeaders } from 'node:http'
import { callTool, listTools } from './calls.js'
import { type Contract, isObject, type Json } from './contract.js'
import type { Key } from './fixtures.js'
import { type Answer, asRefusal, Refusal, rpcError } from './refusal.js'

const STATELESS = '2026-07-28'
const WITHOUT_HEADER = '2025-03-26'
const VERSION = 'io.modelcontextprotocol/protocolVersion'
const CAPABILITIES = 'io.modelcontextprotocol/clientCapabilities'
const SERVER_INFO = 'io.modelcontextprotocol/serverInfo'

interface Message {
  method: string
  id?: string | number
  params?: Json
}

function isMessage(value: unknown): value is Message {
  if (!isObject(value)) return false
  const { jsonrpc, method, id, params = {} } = value
  const idFits = id === undefined || typeof id === 'string' || Number.isInteger(id)
  return jsonrpc === '2.0' && typeof method === 'string' && idFits && isObject(params)
}

const metaOf = ({ params }: Message): Json => (isObject(params?._meta) ? params._meta : {})

function revisionOf({ protocols }: Contract, headers: IncomingHttpHeaders, message: Message): string {
  const inBody = metaOf(message)[VERSION]
  const inHeader = headers['mcp-protocol-version']
  if (inBody !== undefined && inBody !== inHeader)
    throw new Refusal('header_mismatch', { header: 'MCP-Protocol-Version' })
  const requested = String(inHeader ?? WITHOUT_HEADER)
  if (protocols.includes(requested)) return requested
  throw new Refusal('unsupported_version', { supported: protocols.join(', ') }, { supported: protocols, requested })
}

function checkEnvelope(headers: IncomingHttpHeaders, message: Message): void {
  const meta = metaOf(message)
  if (meta[VERSION] === undefined) throw new Refusal('missing_meta', { key: VERSION })
  if (!isObject(meta[CAPABILITIES])) throw new Refusal('missing_meta', { key: CAPABILITIES })
  if (headers['mcp-method'] !== message.method) throw new Refusal('header_mismatch', { header: 'Mcp-Method' })
  if (message.method !== 'tools/call') return
  // A name that a header cannot hold comes in base64.
  const name = headers['mcp-name']
    ?.toString()
    .replace(/^=\?base64\?(.*)\?=$/, (_: string, text: string) => Buffer.from(text, 'base64').toString())
  if (name !== message.params?.name) throw new Refusal('header_mismatch', { header: 'Mcp-Name' })
}

function resultOf(contract: Contract, key: Key, { method, params = {} }: Message, stateless: boolean): Json {
  const { name, version, instructions, protocols } = contract
  const offer = { capabilities: { tools: {} }, instructions }
  const cache = stateless ? { ttlMs: 0, cacheScope: 'private' } : {}
  if (method === 'tools/call') return callTool(contract, key, params)
  if (method === 'tools/list') {
    if (params.cursor !== undefined) throw new Refusal('invalid_params')
    return { tools: listTools(contract), ...cache }
  }
  if (method === 'server/discover' && stateless) {
    return { supportedVersions: protocols, ...offer, ...cache, _meta: { [SERVER_INFO]: { name, version } } }
  }
  if (method === 'initialize' && !stateless) {
    const older = protocols.filter((revision) => revision < STATELESS)
    const protocolVersion = older.find((revision) => revision === params.protocolVersion) ?? older.at(-1)
    return { protocolVersion, ...offer, serverInfo: { name, version } }
  }
  if (method === 'ping' && !stateless) return {}
  throw new Refusal('method_not_found')
}

function answerMessage(contract: Contract, key: Key, headers: IncomingHttpHeaders, message: Message): Answer {
  let stateless = false
  try {
    stateless = revisionOf(contract, headers, message) === STATELESS
    if (message.id === undefined) return { status: 202 }
    if (stateless) checkEnvelope(headers, message)
    const result = { ...resultOf(contract, key, message, stateless), ...(stateless && { resultType: 'complete' }) }
    return { status: 200, body: { jsonrpc: '2.0', id: message.id, result } }
  } catch (error) {
    const refusal = asRefusal(error)
    const answer = rpcError(contract, refusal, message.id)
    return refusal.code === 'method_not_found' && !stateless ? { ...answer, status: 200 } : answer
  }
}

export function answerBody(contract: Contract, key: Key, headers: IncomingHttpHeaders, body: unknown): Answer {
  if (isMessage(body)) return answerMessage(contract, key, headers, body)
  if (!Array.isArray(body) || !body.every(isMessage)) throw new Refusal('invalid_message')
  if (body.length > contract.http.maxBatch) throw new Refusal('batch_too_large', { count: body.length })
  const standsAlone = (message: Message): boolean =>
    message.method === 'initialize' || revisionOf(contract, headers, message) === STATELESS
  if (body.length === 0 || body.some(standsAlone)) throw new Refusal('batch_not_allowed')
  const answers = body.flatMap((message) => answerMessage(contract, key, headers, message).body ?? [])
  return answers.length > 0 ? { status: 200, body: answers } : { status: 202 }
}
