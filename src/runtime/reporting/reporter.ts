import { type Activity, OVER_LIMIT, outcomeWith } from '../../store/activity.js'
import type { Usage } from '../../store/usage.js'
import { infoWriter, type Logger } from '../log.js'
import type { Refusal } from '../refusal.js'
import type { RequestRecord } from './record.js'
import { type RequestReport, reportOf } from './report.js'

/** Tells activity, usage, the traces, the log and any observers of each request that has been answered. */
export class Reporter {
  readonly observers: ((report: RequestReport) => void)[] = []
  private readonly writeLine: (report: RequestReport) => void

  constructor(
    private readonly activity: Activity,
    private readonly usage: Usage,
    log: Logger,
  ) {
    this.writeLine = infoWriter(log, 'request')
  }

  /** `refusal` is that of the whole request. */
  report(record: RequestRecord, status: number, refusal: Refusal | undefined): void {
    const report = reportOf(record, status, refusal)
    const { accountId, keyId } = report
    if (accountId && keyId && !record.presumed?.isAnonymous) {
      this.countActivity(keyId, report, record.admitted !== undefined)
      this.countUsage(accountId, report)
    }
    record.spans?.end(refusal, report)
    this.writeLine(report)
    for (const observe of this.observers) observe(report)
  }

  private countActivity(keyId: string, report: RequestReport, wasAdmitted: boolean): void {
    const { activity } = this
    const { code, tools, calls, refusedMessages, overLimits } = report
    for (const call of calls) activity.record(keyId, call.tool, outcomeWith(call.outcome, call))
    if (code) for (const tool of tools ?? ['']) activity.record(keyId, tool, outcomeWith(code, report), wasAdmitted)
    else if (calls.length === 0) activity.record(keyId, '', null)
    if (refusedMessages) for (const one of refusedMessages) activity.record(keyId, '', outcomeWith(one.outcome, one))
    if (overLimits) for (const over of overLimits) activity.record(keyId, over.tool, outcomeWith(OVER_LIMIT, over))
  }

  /** The ledger counts the calls that were charged. */
  private countUsage(accountId: string, { calls }: RequestReport): void {
    for (const { tool, outcome, credits, replayed } of calls) {
      if (outcome === 'ok' && !credits && !replayed) this.usage.count(accountId, tool)
    }
  }
}
