import { isObject, type JsonObject } from '../../definition/json.js'
import type { Revision } from '../../definition/revisions.js'
import type { RequestId } from '../http/reply.js'
import type { Refusal } from '../refusal.js'
import type { Errand, Method, Methods } from './method.js'

export interface Message {
  /** Undefined for a notification or a response, neither of which is answered. */
  id: RequestId | undefined
  /** Undefined for a response. */
  method: string | undefined
  params: JsonObject
  /** Undefined for a method that neither era has. */
  servedBy: Method | undefined
  /** Set for a well-formed request about something that exists, such as a tool. */
  errand: Errand | undefined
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

const NO_META: JsonObject = {}

export const isRequestId = (id: unknown): id is RequestId => typeof id === 'string' || Number.isSafeInteger(id)

export function metaOf({ params }: Message): JsonObject {
  return isObject(params._meta) ? params._meta : NO_META
}

export function refusedEnvelope(refusal: Refusal, id?: RequestId): Envelope {
  return { messages: [], isBatch: false, revision: undefined, id, refusal }
}

/** Undefined for what is no JSON-RPC message. */
export function toMessage(value: unknown, methods: Methods): Message | undefined {
  if (!isObject(value) || value.jsonrpc !== '2.0') return undefined
  const { id, method } = value
  const params = value.params ?? {}
  if (method === undefined) {
    const isResponse = 'result' in value ? isRequestId(id) && !('error' in value) : isObject(value.error)
    return isResponse ? { id: undefined, method, params: {}, servedBy: undefined, errand: undefined } : undefined
  }
  if (typeof method !== 'string' || !isObject(params) || (id !== undefined && !isRequestId(id))) return undefined
  const servedBy = methods.get(method)
  return { id, method, params, servedBy, errand: id === undefined ? undefined : servedBy?.errandOf?.(params) }
}
