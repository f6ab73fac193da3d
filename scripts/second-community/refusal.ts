// A refusal is thrown as a code, and gets its sentence from the contract only when it is sent.
import { randomUUID } from 'node:crypto'
import type { Contract, Json } from './contract.js'

export class Refusal extends Error {
  readonly code: string
  /** What the sentence's words in braces stand for. */
  readonly values: Record<string, string | number>
  /** What stands beside the code, such as retryAfter. */
  readonly data: Json

  constructor(code: string, values: Record<string, string | number> = {}, data: Json = {}) {
    super(code)
    this.code = code
    this.values = values
    this.data = data
  }
}

/** Anything unforeseen is logged, and the caller learns only the id of that line. */
export function asRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error
  const requestId = randomUUID()
  console.error(requestId, error)
  return new Refusal('internal', { requestId })
}

export function sentence(contract: Contract, { code, values }: Refusal): string {
  const template = contract.errors[code] ?? contract.sentences[code] ?? code
  return template.replace(/\{(\w+)\}/g, (_: string, name: string) => String(values[name]))
}

/** Each code's HTTP status, and its JSON-RPC number where a specification prescribes one. */
const WIRE: Record<string, [status: number, rpc?: number]> = {
  malformed_json: [400, -32700],
  too_deep: [400, -32600],
  invalid_message: [400, -32600],
  batch_too_large: [400, -32600],
  batch_not_allowed: [400, -32600],
  unsupported_version: [400, -32022],
  missing_meta: [400, -32602],
  header_mismatch: [400, -32020],
  unauthorized: [401],
  forbidden_origin: [403],
  forbidden_host: [403],
  route_not_found: [404],
  method_not_found: [404, -32601],
  method_not_allowed: [405],
  not_acceptable: [406],
  body_timeout: [408],
  body_too_large: [413],
  unsupported_media_type: [415],
  rate_limited: [429],
  invalid_params: [200, -32602],
  unknown_tool: [200, -32602],
}

export interface Answer {
  status: number
  body?: unknown
  headers?: Record<string, string>
}

export function rpcError(contract: Contract, refusal: Refusal, id?: string | number): Answer {
  const [status, code = status] = WIRE[refusal.code] ?? [500, -32603]
  const error = { code, message: sentence(contract, refusal), data: { code: refusal.code, ...refusal.data } }
  return { status, body: { jsonrpc: '2.0', id, error } }
}
