import type { Refusal } from '../refusal.js'
import { reasonOf } from './reasons.js'
import type { RequestRecord } from './record.js'

/** Of a refusal over HTTP. */
interface RefusalReport {
  code: string
  limit: string | undefined
  reason: string | undefined
  /** Whose calls it is about. */
  tools: string[] | undefined
}

/** What one request to /mcp came to. It never holds a token or arguments. */
export interface RequestReport
  extends Pick<RequestRecord, 'requestId' | 'calls'>,
    Partial<RefusalReport & Pick<RequestRecord, 'refusedMessages' | 'overLimits'>> {
  traceId: string | undefined
  status: number
  ms: number
  accountId: string | undefined
  keyId: string | undefined
}

function refusalReportOf({ presumed, admitted, calls }: RequestRecord, refusal: Refusal): RefusalReport {
  // A batch that ends early has answered its first calls.
  const tools = admitted?.decision.toolsRefused().slice(calls.length)
  return {
    code: refusal.code,
    limit: refusal.details.limit,
    reason: reasonOf(refusal, presumed !== undefined),
    tools: tools?.length ? tools : undefined,
  }
}

/** `refusal` is that of the whole request. */
export function reportOf(record: RequestRecord, status: number, refusal: Refusal | undefined): RequestReport {
  const { requestId, startedAt, presumed, admitted, calls, refusedMessages, overLimits, spans } = record
  const identity = admitted?.identity ?? presumed
  const report: RequestReport = {
    requestId,
    traceId: spans?.traceId,
    status,
    ms: Math.round((performance.now() - startedAt) * 10) / 10,
    accountId: identity?.account.id,
    keyId: identity?.keyId,
    calls,
  }
  // Most lines have none of these, and even an undefined field takes time to write.
  if (refusal) Object.assign(report, refusal.details.caller, refusalReportOf(record, refusal))
  if (refusedMessages) report.refusedMessages = refusedMessages
  if (overLimits) report.overLimits = overLimits
  return report
}
