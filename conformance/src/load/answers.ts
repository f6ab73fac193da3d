import type { Contract } from '../config/contract.js'
import type { Budget } from '../limits/budget.js'
import { isCapRefusal } from '../limits/cap-refusals.js'
import { soundsThrottled } from '../limits/throttling.js'
import type { Reply } from '../wire/http.js'
import {
  isInternalError,
  isRefusal,
  isSentence,
  isToolError,
  retryAfterOf,
  succeeded,
  wordsOf,
} from '../wire/messages.js'
import type { Lane } from './lane.js'
import type { Part } from './plan.js'
import type { Fate } from './tally.js'

export interface Usage {
  /** What connecting and making ids had taken. */
  before: number
  admitted: number
  inFlight: number
}

/** Tells what became of each call, and keeps what the checks need as evidence. */
export class Answers {
  readonly usage = new Map<Budget, Usage>()
  /** How many were 429. */
  limited = 0
  /** The first of each kind that should not be. */
  serverError?: Reply
  bare429?: Reply
  loss?: Error
  /** By tool, the first error, and the first in which the server owns up to a fault. */
  readonly errors = new Map<string, Reply>()
  readonly faults = new Map<string, Reply>()
  readonly #everServed = new Set<string>()

  constructor(
    private readonly contract: Contract,
    parts: Part[],
  ) {
    for (const budget of parts.flatMap(({ lanes }) => lanes.flatMap(({ budgets }) => budgets))) {
      this.usage.set(budget, { before: budget.used, admitted: 0, inFlight: 0 })
    }
  }

  expect({ budgets }: Lane): void {
    for (const budget of budgets) this.#usageOf(budget).inFlight++
  }

  take(name: string, { budgets }: Lane, answer: Reply | Error): Fate {
    const fate = answer instanceof Error ? 'lost' : this.#fateOf(name, budgets, answer)
    for (const budget of budgets) {
      const usage = this.#usageOf(budget)
      usage.inFlight--
      if (fate === 'served') usage.admitted++
    }
    if (fate === 'served') this.#everServed.add(name)
    else if (answer instanceof Error) this.loss ??= answer
    else this.#keepEvidence(name, answer, fate)
    return fate
  }

  #fateOf(name: string, budgets: Budget[], reply: Reply): Fate {
    if (succeeded(reply)) return 'served'
    if (isCapRefusal(this.contract, reply)) return 'refused'
    if (reply.status === 503 || soundsThrottled(reply, this.contract, budgets.length > 0)) return 'refused'
    // A limit may refuse in words that the kit cannot know. It is believed of a tool that worked until it was reached.
    const mayBeLimit = isToolError(reply) && !this.#isFault(reply) && budgets.some((budget) => this.#isReached(budget))
    return mayBeLimit && this.#everServed.has(name) ? 'refused' : 'errors'
  }

  #isReached(budget: Budget): boolean {
    const { before, admitted, inFlight } = this.#usageOf(budget)
    return budget.limit.refusal !== 'http' && before + admitted + inFlight > budget.max
  }

  #isFault(reply: Reply): boolean {
    return (isInternalError(reply) && !isRefusal(reply)) || isSentence(wordsOf(reply), this.contract.sentences.internal)
  }

  #keepEvidence(name: string, reply: Reply, fate: Fate): void {
    if (reply.status >= 500) this.serverError ??= reply
    if (reply.status === 429) this.limited++
    if (reply.status === 429 && retryAfterOf(reply) === undefined) this.bare429 ??= reply
    if (fate !== 'errors') return
    if (!this.errors.has(name)) this.errors.set(name, reply)
    if (!this.faults.has(name) && this.#isFault(reply)) this.faults.set(name, reply)
  }

  #usageOf(budget: Budget): Usage {
    return this.usage.get(budget) as Usage
  }
}
