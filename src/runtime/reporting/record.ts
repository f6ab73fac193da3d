import type { Identity } from '../../store/identify.js'
import type { Decision } from '../admission/plan.js'
import type { RequestId } from '../http/reply.js'
import type { Message } from '../protocol/messages.js'
import type { Refusal } from '../refusal.js'
import type { Spans } from './spans.js'

/** What is noted of one request to /mcp on its way. */
export class RequestRecord {
  readonly startedAt = performance.now()
  readonly calls: { tool: string; outcome: string }[] = []
  /** Limits that are not enforced, and that the request went past. `tool` is empty for one on traffic. */
  overLimits: { limit: string; tool: string }[] | undefined
  admitted: { identity: Identity; decision: Decision; id: RequestId | undefined } | undefined
  /** Only while traces are wanted. */
  spans: Spans | undefined

  constructor(readonly requestId: string) {}

  wentOver(limit: string, tool: string): void {
    this.overLimits ??= []
    this.overLimits.push({ limit, tool })
  }

  answered(message: Message, refusal: Refusal | undefined): void {
    if (message.errand) this.calls.push({ tool: message.errand.name, outcome: refusal?.code ?? 'ok' })
    this.spans?.answered(message, refusal)
  }
}
