import { FastResponse } from 'srvx'
import type { BuiltInCode } from '../../definition/codes.js'
import type { Definition } from '../../definition/definition.js'
import { wellFormedJson } from '../../definition/json.js'
import type { RequestId } from '../protocol/messages.js'
import type { Refusal } from '../refusal.js'

export interface Reply {
  status: number
  headers: Record<string, string>
  body: string | Uint8Array | ReadableStream<Uint8Array> | null
}

/** The status of each code when it is refused over HTTP. */
export const STATUSES: Partial<Record<BuiltInCode, number>> = {
  forbidden_origin: 403,
  forbidden_host: 403,
  route_not_found: 404,
  method_not_allowed: 405,
  not_acceptable: 406,
  unsupported_media_type: 415,
  body_too_large: 413,
  body_timeout: 408,
  unauthorized: 401,
  malformed_json: 400,
  too_deep: 400,
  invalid_message: 400,
  batch_too_large: 400,
  batch_not_allowed: 400,
  batch_over_limit: 429,
  unsupported_version: 400,
  missing_meta: 400,
  header_mismatch: 400,
  method_not_found: 404,
  insufficient_scope: 403,
  rate_limited: 429,
  quota_exceeded: 429,
  unavailable: 503,
  overloaded: 503,
  file_too_large: 413,
  storage_full: 413,
  invalid_link: 404,
  internal: 500,
}

/** The JSON-RPC codes that the protocol prescribes. Any other refusal has its status, clear of the reserved range. */
export const RPC_CODES: Partial<Record<BuiltInCode, number>> = {
  malformed_json: -32700,
  too_deep: -32600,
  invalid_message: -32600,
  batch_too_large: -32600,
  batch_not_allowed: -32600,
  unsupported_version: -32022,
  missing_meta: -32602,
  header_mismatch: -32020,
  method_not_found: -32601,
  invalid_params: -32602,
  unknown_tool: -32602,
}

/** A service's own code reaches HTTP only from `checkUpload`. */
const statusOf = (refusal: Refusal): number => STATUSES[refusal.code as BuiltInCode] ?? 422

export function rpcError(refusal: Refusal, definition: Definition, id?: RequestId): object {
  const { code, retryAfter, details } = refusal
  return {
    jsonrpc: '2.0',
    id,
    error: {
      code: RPC_CODES[code as BuiltInCode] ?? statusOf(refusal),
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
  const reply = jsonReply(rpcError(refusal, definition, id), statusOf(refusal))
  Object.assign(reply.headers, refusal.details.headers)
  if (refusal.retryAfter !== undefined) reply.headers['retry-after'] = String(refusal.retryAfter)
  return reply
}

export function toResponse({ status, headers, body }: Reply, extraHeaders?: Record<string, string>): Response {
  return new FastResponse(body, { status, headers: Object.assign(headers, extraHeaders) })
}
