import type { Identity } from '../../store/identify.js'
import type { Decision } from '../admission/plan.js'
import type { RequestId } from '../http/reply.js'
import type { Message } from '../protocol/messages.js'
import type { Refusal } from '../refusal.js'
import { reasonOf } from './reasons.js'
import type { Spans } from './spans.js'

/** What became of one message. */
export interface Answer {
  /** `ok`, or an error code. */
  outcome: string
  limit?: string
  reason?: string
}

export interface CallAnswer extends Answer {
  tool: string
  /** What the ledger has for the call, if anything. */
  credits?: number
  /** It got an earlier call's result, and did no work. */
  replayed?: true
}

/** What is noted of one request to /mcp on its way. */
export class RequestRecord {
  readonly startedAt = performance.now()
  readonly calls: CallAnswer[] = []
  /** Other messages, which were refused within a 200. A method that does not exist is not named. */
  refusedMessages: (Answer & { method: string | undefined })[] | undefined
  /** Limits that are not enforced, and that the request went past. `tool` is empty for one on traffic. */
  overLimits: { limit: string; tool: string }[] | undefined
  /** Who the token belonged to when it was last looked up. */
  presumed: Identity | undefined
  admitted: { identity: Identity; decision: Decision; id: RequestId | undefined } | undefined
  /** Only while traces are wanted. */
  spans: Spans | undefined
  /** Of the call that is running. */
  private settlement: Pick<CallAnswer, 'credits' | 'replayed'> | undefined

  constructor(readonly requestId: string) {}

  wentOver(limit: string, tool: string): void {
    this.overLimits ??= []
    this.overLimits.push({ limit, tool })
  }

  charged(credits: number): void {
    this.settlement = { credits }
  }

  replayed(): void {
    this.settlement = { replayed: true }
  }

  answered(message: Message, refusal: Refusal | undefined): void {
    const { errand, servedBy, method } = message
    const refused = refusal && { outcome: refusal.code, limit: refusal.details.limit, reason: reasonOf(refusal, true) }
    if (errand) {
      this.calls.push(Object.assign({ tool: errand.name, outcome: 'ok' }, refused, this.settlement))
      this.settlement = undefined
    } else if (refused) {
      this.refusedMessages ??= []
      this.refusedMessages.push({ method: servedBy && method, ...refused })
    }
    this.spans?.answered(message, refusal)
  }
}
