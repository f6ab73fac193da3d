import type { Activity } from '../../store/activity.js'
import { infoWriter, type Logger } from '../log.js'
import type { Refusal } from '../refusal.js'
import type { RequestRecord } from './record.js'

/** What one request to /mcp came to. It never holds a token or arguments. */
export interface RequestReport {
  requestId: string
  traceId: string | undefined
  status: number
  ms: number
  accountId: string | undefined
  keyId: string | undefined
  /** Of an HTTP refusal. */
  code: string | undefined
  calls: { tool: string; outcome: string }[]
}

/** Tells the account's activity, the traces, the log and any observers of each request that has been answered. */
export class Reporter {
  readonly observers: ((report: RequestReport) => void)[] = []
  private readonly writeLine: (report: RequestReport) => void

  constructor(
    private readonly activity: Activity,
    log: Logger,
  ) {
    this.writeLine = infoWriter(log, 'request')
  }

  /** `refusal` is that of the whole request. */
  report(record: RequestRecord, status: number, refusal: Refusal | undefined): void {
    const { requestId, startedAt, admitted, calls, spans } = record
    const report: RequestReport = {
      requestId,
      traceId: spans?.traceId,
      status,
      ms: Math.round((performance.now() - startedAt) * 10) / 10,
      accountId: admitted?.identity.account.id,
      keyId: admitted?.identity.keyId,
      code: refusal?.code,
      calls,
    }
    this.countActivity(record, report.code)
    spans?.end(refusal)
    this.writeLine(report)
    for (const observe of this.observers) observe(report)
  }

  private countActivity({ admitted, calls }: RequestRecord, code: string | undefined): void {
    if (!admitted || admitted.identity.isAnonymous) return
    const { keyId } = admitted.identity
    for (const { tool, outcome } of calls) this.activity.record(keyId, tool, outcome)
    if (calls.length > 0) return
    const refused = code === undefined ? [] : admitted.decision.toolsRefused()
    for (const tool of refused.length > 0 ? refused : ['']) this.activity.record(keyId, tool, code ?? null)
  }
}
