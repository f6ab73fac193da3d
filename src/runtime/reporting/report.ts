import type { Refusal } from '../refusal.js'
import { reasonOf } from './reasons.js'
import type { RequestRecord } from './record.js'

/** What one request to /mcp came to. It never holds a token or arguments. */
export interface RequestReport extends Pick<RequestRecord, 'requestId' | 'calls' | 'refusedMessages' | 'overLimits'> {
  traceId: string | undefined
  status: number
  ms: number
  accountId: string | undefined
  keyId: string | undefined
  /** Of an HTTP refusal, as are the next three. */
  code: string | undefined
  limit: string | undefined
  reason: string | undefined
  /** Whose calls it is about. */
  tools: string[] | undefined
}

/** `refusal` is that of the whole request. */
export function reportOf(record: RequestRecord, status: number, refusal: Refusal | undefined): RequestReport {
  const { requestId, startedAt, presumed, admitted, calls, refusedMessages, overLimits, spans } = record
  const identity = admitted?.identity ?? presumed
  const lookedUp = refusal?.details.caller
  // A batch that ends early has answered its first calls.
  const tools = refusal && admitted?.decision.toolsRefused().slice(calls.length)
  return {
    requestId,
    traceId: spans?.traceId,
    status,
    ms: Math.round((performance.now() - startedAt) * 10) / 10,
    accountId: lookedUp?.accountId ?? identity?.account.id,
    keyId: lookedUp?.keyId ?? identity?.keyId,
    code: refusal?.code,
    limit: refusal?.details.limit,
    reason: refusal && reasonOf(refusal, identity !== undefined),
    tools: tools?.length ? tools : undefined,
    calls,
    refusedMessages,
    overLimits,
  }
}
