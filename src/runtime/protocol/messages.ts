import type { IncomingHttpHeaders } from 'node:http'
import type { HttpRules } from '../../definition/definition.js'
import { isDeeperThan, isObject, type JsonObject } from '../../definition/json.js'
import type { Revision } from '../../definition/revisions.js'
import { parseCallersJson } from '../../store/exact-json.js'
import { Refusal } from '../refusal.js'
import type { Tool } from '../tools.js'
import { revisionOf } from './eras.js'

export type RequestId = string | number

export interface Message {
  /** Undefined for a notification or a response, neither of which is answered. */
  id: RequestId | undefined
  /** Undefined for a response. */
  method: string | undefined
  params: JsonObject
  /** Set for a well-formed request to call a tool that exists. */
  tool: Tool | undefined
}

export interface Envelope {
  /** None when the body is refused. */
  messages: Message[]
  isBatch: boolean
  revision: Revision | undefined
  /** Of a single request, for its refusal to echo. */
  id: RequestId | undefined
  refusal: Refusal | undefined
}

const utf8 = new TextDecoder('utf-8', { fatal: true })

const isRequestId = (id: unknown): id is RequestId => typeof id === 'string' || Number.isSafeInteger(id)

export function refusedEnvelope(refusal: Refusal, id?: RequestId): Envelope {
  return { messages: [], isBatch: false, revision: undefined, id, refusal }
}

export function isCallShaped({ name, arguments: args }: JsonObject): boolean {
  return typeof name === 'string' && (args == null || isObject(args))
}

function toMessage(value: unknown, tools: Map<string, Tool>): Message | undefined {
  if (!isObject(value) || value.jsonrpc !== '2.0') return undefined
  const { id, method } = value
  const params = value.params ?? {}
  if (method === undefined) {
    const isResponse = 'result' in value ? isRequestId(id) && !('error' in value) : isObject(value.error)
    return isResponse ? { id: undefined, method, params: {}, tool: undefined } : undefined
  }
  if (typeof method !== 'string' || !isObject(params) || (id !== undefined && !isRequestId(id))) return undefined
  const isCall = method === 'tools/call' && id !== undefined && isCallShaped(params)
  return { id, method, params, tool: isCall ? tools.get(params.name as string) : undefined }
}

export function openEnvelope(
  body: Uint8Array,
  headers: IncomingHttpHeaders,
  http: HttpRules,
  tools: Map<string, Tool>,
): Envelope {
  let value: unknown
  try {
    value = parseCallersJson(utf8.decode(body))
  } catch {
    return refusedEnvelope(new Refusal('malformed_json'))
  }
  const id = isObject(value) && isRequestId(value.id) ? value.id : undefined
  if (isDeeperThan(value, http.maxDepth)) return refusedEnvelope(new Refusal('too_deep'), id)

  const isBatch = Array.isArray(value)
  const members: unknown[] = Array.isArray(value) ? value : [value]
  if (members.length > http.maxBatch) {
    return refusedEnvelope(new Refusal('batch_too_large', { values: { count: members.length } }))
  }
  const messages = members.map((member) => toMessage(member, tools))
  if (!messages.every((message) => message !== undefined)) return refusedEnvelope(new Refusal('invalid_message'), id)

  const revision = revisionOf(messages, isBatch, headers)
  if (revision instanceof Refusal) return refusedEnvelope(revision, id)
  return { messages, isBatch, revision, id, refusal: undefined }
}
