import { FastResponse } from 'srvx'
import type { CodeNumbers, Definition } from '../../definition/definition.js'
import { wellFormedJson } from '../../definition/json.js'
import type { RequestId } from '../protocol/messages.js'
import type { Refusal } from '../refusal.js'

export interface Reply {
  status: number
  headers: Record<string, string>
  body: string | Uint8Array | ReadableStream<Uint8Array> | null
}

const numbersOf = ({ code }: Refusal, { numbers }: Definition): CodeNumbers => numbers[code] ?? numbers.internal

export function rpcError(refusal: Refusal, definition: Definition, id?: RequestId): object {
  const { code, retryAfter, details } = refusal
  return {
    jsonrpc: '2.0',
    id,
    error: {
      code: numbersOf(refusal, definition).rpc,
      message: refusal.sentence(definition),
      data: { code, retryAfter, ...details.data },
    },
  }
}

export function jsonReply(value: unknown, status = 200): Reply {
  const body = wellFormedJson(value)
  const headers = { 'content-type': 'application/json', 'content-length': String(Buffer.byteLength(body)) }
  return { status, headers, body }
}

export function refusalReply(refusal: Refusal, definition: Definition, id?: RequestId): Reply {
  const reply = jsonReply(rpcError(refusal, definition, id), numbersOf(refusal, definition).status)
  Object.assign(reply.headers, refusal.details.headers)
  if (refusal.retryAfter !== undefined) reply.headers['retry-after'] = String(refusal.retryAfter)
  return reply
}

export function toResponse({ status, headers, body }: Reply, extraHeaders?: Record<string, string>): Response {
  return new FastResponse(body, { status, headers: Object.assign(headers, extraHeaders) })
}
