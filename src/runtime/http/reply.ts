import type { CodeNumbers, Definition } from '../../definition/definition.js'
import { wellFormedJson } from '../../definition/json.js'
import type { Refusal } from '../refusal.js'

export type RequestId = string | number

export interface Reply {
  status: number
  /** By lower-case name. */
  headers: Record<string, string>
  /** Each is a `Set-Cookie` of its own. */
  cookies?: string[]
  body: string | Uint8Array | ReadableStream<Uint8Array> | null
}

export const REQUEST_ID_HEADER = 'X-Request-Id'

/** A 401 gets none, so that every dead key gets the same bytes. */
export function addRequestId({ status, headers }: Reply, requestId: string): void {
  if (status !== 401) headers['x-request-id'] = requestId
}

const numbersOf = ({ code }: Refusal, { numbers }: Definition): CodeNumbers => numbers[code] ?? numbers.internal

export const rpcCodeOf = (refusal: Refusal, definition: Definition): number => numbersOf(refusal, definition).rpc

export function rpcError(refusal: Refusal, definition: Definition, id?: RequestId): object {
  const { code, retryAfter, details } = refusal
  return {
    jsonrpc: '2.0',
    id,
    error: {
      code: rpcCodeOf(refusal, definition),
      message: refusal.sentence(definition),
      data: { code, retryAfter, ...details.data },
    },
  }
}

export function jsonReply(value: unknown, status = 200, extraHeaders?: Record<string, string>): Reply {
  const body = wellFormedJson(value)
  const headers = { 'content-type': 'application/json', 'content-length': String(Buffer.byteLength(body)) }
  return { status, headers: Object.assign(headers, extraHeaders), body }
}

export function refusalReply(refusal: Refusal, definition: Definition, id?: RequestId): Reply {
  const reply = jsonReply(
    rpcError(refusal, definition, id),
    numbersOf(refusal, definition).status,
    refusal.details.headers,
  )
  if (refusal.retryAfter !== undefined) reply.headers['retry-after'] = String(refusal.retryAfter)
  return reply
}

export function responseOf({ status, headers, cookies = [], body }: Reply): Response {
  const response = new Response(body, { status, headers })
  for (const cookie of cookies) response.headers.append('set-cookie', cookie)
  return response
}

export function replyOf({ status, headers, body }: Response): Reply {
  const { 'set-cookie': _lastCookie, ...others } = Object.fromEntries(headers)
  return { status, headers: others, cookies: headers.getSetCookie(), body }
}
