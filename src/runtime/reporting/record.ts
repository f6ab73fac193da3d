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
  limit: string | undefined
  reason: string | undefined
}

export interface CallAnswer extends Answer {
  tool: string
  /** What the ledger has for the call, if anything. */
  credits: number | undefined
  /** It got an earlier call's result, and did no work. */
  replayed: true | undefined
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
  private credits: number | undefined
  private isReplay: true | undefined

  constructor(readonly requestId: string) {}

  wentOver(limit: string, tool: string): void {
    this.overLimits ??= []
    this.overLimits.push({ limit, tool })
  }

  charged(credits: number): void {
    this.credits = credits
  }

  replayed(): void {
    this.isReplay = true
  }

  answered(message: Message, refusal: Refusal | undefined): void {
    const { errand, servedBy, method } = message
    const outcome = refusal?.code ?? 'ok'
    const limit = refusal?.details.limit
    const reason = refusal && reasonOf(refusal, true)
    if (errand) {
      this.calls.push({ tool: errand.name, outcome, limit, reason, credits: this.credits, replayed: this.isReplay })
      this.credits = this.isReplay = undefined
    } else if (refusal) {
      this.refusedMessages ??= []
      this.refusedMessages.push({ method: servedBy && method, outcome, limit, reason })
    }
    this.spans?.answered(message, refusal)
  }
}
