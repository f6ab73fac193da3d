import { isObject, type JsonObject, listOf, parseJson, valueAt } from '../json.js'
import { kitInfo } from '../package-info.js'
import type { Reply } from './http.js'
import { isResponse, type Message } from './json-rpc.js'

export const BATCHING = '2025-03-26'
export const LEGACY = [BATCHING, '2025-06-18', '2025-11-25']
/** From before Streamable HTTP. A gateway passes it on from the server behind it. */
export const OLDEST = '2024-11-05'
export const MODERN = '2026-07-28'
export const META = 'io.modelcontextprotocol/'

const REFUSING_WORDS =
  /not found|no such|unknown(?! error)|n[o']t exist|invalid.(arg|param|input|cursor|id|type)|validation|must |\brequired|too_(big|small)|denied|forbidden|not (allowed|permitted)|unauthori[sz]ed|scope/i

let lastId = 1000

/** Whether the revision has the version header, and structured output. */
export function isRecent(revision: string): boolean {
  return revision > BATCHING
}

export function request(method: string, params?: JsonObject, id: string | number = ++lastId): Message {
  return { jsonrpc: '2.0', id, method, params }
}

export function toolCall(name: string, input: unknown, id?: string | number): Message {
  return request('tools/call', { name, arguments: input }, id)
}

export function initialize(protocolVersion: string): Message {
  return request('initialize', { protocolVersion, capabilities: {}, clientInfo: kitInfo })
}

/** The first request of a client, which no server can refuse for lack of a session. */
export function firstMessage(revision: string): Message {
  return { ...(revision === MODERN ? request('server/discover') : initialize(revision)), id: 1 }
}

export function cancellation(requestId: Message['id']): Message {
  return { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId } }
}

/** A notification that every server may ignore: it cancels a request that was never made. */
export function idleNotification(): Message {
  return cancellation(++lastId)
}

export function pings(count: number): Message[] {
  return Array.from({ length: count }, () => request('ping'))
}

/** The cheapest request that a revision has. */
export function idleRequest(revision: string, id?: string | number): Message {
  return request(revision === MODERN ? 'tools/list' : 'ping', undefined, id)
}

export function withMeta(message: Message, meta: JsonObject): Message {
  return { ...message, params: { ...message.params, _meta: { ...meta, ...(message.params?._meta as JsonObject) } } }
}

/** Adds what the revision wants in every message. */
export function inRevision(message: Message, revision: string): Message {
  if (revision !== MODERN) return message
  return withMeta(message, {
    [`${META}protocolVersion`]: revision,
    [`${META}clientCapabilities`]: {},
    [`${META}clientInfo`]: kitInfo,
  })
}

/** The response to a request, or the only response. */
export function answerIn(reply: Reply, id?: Message['id']): Message | undefined {
  return reply.messages.find((message) => isResponse(message) && (id === undefined || message.id === id))
}

export function resultIn(reply: Reply, id?: Message['id']): JsonObject | undefined {
  const result = answerIn(reply, id)?.result
  return reply.status === 200 && isObject(result) ? result : undefined
}

export function serverNameIn(opening: Reply): string | undefined {
  const result = resultIn(opening)
  const name = valueAt(result?.serverInfo ?? valueAt(result, ['_meta', `${META}serverInfo`]), ['name'])
  return typeof name === 'string' && name ? name : undefined
}

export function succeeded(reply: Reply, id?: Message['id']): boolean {
  const result = resultIn(reply, id)
  return result !== undefined && result.isError !== true
}

export function isToolError(reply: Reply, id?: Message['id']): boolean {
  return resultIn(reply, id)?.isError === true
}

export function isInternalError(reply: Reply, id?: Message['id']): boolean {
  return reply.status === 200 && answerIn(reply, id)?.error?.code === -32603
}

/** A deliberate no, in any style. Many frameworks call whatever a handler throws "internal", so there the words tell. */
export function isRefusal(reply: Reply, id?: Message['id']): boolean {
  if (reply.status !== 200) return reply.status >= 400 && reply.status < 500
  const error = answerIn(reply, id)?.error
  return (
    isToolError(reply, id) || (isObject(error) && (error.code !== -32603 || REFUSING_WORDS.test(JSON.stringify(error))))
  )
}

/** Where it is enough that the server said no, even as an internal error. */
export function isDeclined(reply: Reply): boolean {
  return isRefusal(reply) || isInternalError(reply)
}

export function refusesKey({ status }: Reply): boolean {
  return status === 401 || status === 403
}

/** What an agent would read. */
export function wordsOf(reply: Reply, id?: Message['id']): string {
  const answer = answerIn(reply, id)
  if (!answer) return reply.text
  if (answer.error) return String(answer.error.message ?? '')
  const texts = listOf(answer.result?.content).map((block) => valueAt(block, ['text']))
  return texts.filter((text) => typeof text === 'string').join('\n')
}

/** The value of a result's first block, if that is JSON. */
export function jsonTextIn(result: JsonObject | undefined): unknown {
  return parseJson(String(valueAt(result, ['content', 0, 'text'])))
}

export function outputOf(reply: Reply, id?: Message['id']): unknown {
  const result = resultIn(reply, id)
  return result?.structuredContent ?? jsonTextIn(result) ?? wordsOf(reply, id)
}

/** Whole seconds, or undefined when the header is missing or has another form. */
export function retryAfterOf({ headers }: Pick<Reply, 'headers'>): number | undefined {
  const header = headers['retry-after'] ?? ''
  return /^\d+$/.test(header) ? Number(header) : undefined
}

/** Whether a text is one of the contract's sentences, whatever fills its placeholders. */
export function isSentence(text: string, sentence: string | undefined): boolean {
  const pieces = sentence?.split(/\{\w+\}/) ?? []
  return pieces.join('').length > 10 && pieces.every((piece) => text.includes(piece))
}
