import { CODE_WHEN_FULL, type LimitRule, LONGEST_PERIOD_MS, maxOnPlan, reachMs } from '../../definition/limits.js'
import type { Charge } from '../../store/admit.js'
import { Refusal, timeInSentence } from '../refusal.js'
import { Buckets, EXCHANGE_BUCKETS, type Spender, spanOf } from './buckets.js'

export interface LimitCharge extends Charge {
  budget: Budget
}

/** Use is counted on such a plan too, so that it is there after a change to another. */
const UNLIMITED = Number.MAX_SAFE_INTEGER

/** One limit, ready to be charged. */
export class Budget {
  readonly buckets: Buckets

  constructor(readonly limit: LimitRule) {
    this.buckets = new Buckets(limit)
  }

  charge(spender: Spender, plan: string | null, need: number, take: number): LimitCharge {
    const max = maxOnPlan(this.limit, plan) ?? UNLIMITED
    return { budget: this, bucket: this.buckets.of(spender), max, need, take }
  }

  refusal(max: number, { waitMs, freeAt }: { waitMs: number; freeAt?: Date }): Refusal {
    const code = CODE_WHEN_FULL[this.limit.meter.kind]
    const values = this.words(max)
    if (code === 'quota_exceeded' && freeAt) values.resetsAt = timeInSentence(freeAt)
    return new Refusal(code, { values, waitMs, data: { limit: this.limit.name } })
  }

  /** No wait makes room for such a batch, but a 429 must name one. */
  oversizedBatchRefusal(max: number): Refusal {
    const waitMs = Math.min(reachMs(this.limit.meter), LONGEST_PERIOD_MS.day)
    return new Refusal('batch_over_limit', { values: this.words(max), waitMs, data: { limit: this.limit.name } })
  }

  private words(max: number): Record<string, string | number> {
    const { counts, countsOne, per, window } = this.limit.wording
    return { limit: this.limit.name, max, counts: max === 1 ? countsOne : counts, per, window }
  }
}

/** The compiler has held this limit to one number, a window and a memory. */
export interface ExchangeBudget {
  budget: Budget
  max: number
  windowMs: number
  rememberMs: number
}

function exchangeBudgetOf(budget: Budget): ExchangeBudget {
  const { max, meter, rememberMs } = budget.limit
  return { budget, max: max as number, windowMs: spanOf(meter).windowMs as number, rememberMs: rememberMs as number }
}

const NONE: readonly Budget[] = []

/** A service's limits, sorted once by the step that charges them. */
export class Budgets {
  readonly countsAddresses: boolean
  readonly ofMessages: Budget[] = []
  /** Charged when a token is looked up. */
  readonly ofExchanges: ExchangeBudget | undefined
  private readonly byTool = new Map<string, Budget[]>()

  constructor(limits: readonly LimitRule[]) {
    const all = limits.map((limit) => new Budget(limit))
    this.countsAddresses = all.some(({ buckets }) => buckets.needsAddress)
    for (const budget of all) {
      const { counts, tools } = budget.limit
      switch (counts) {
        case 'messages':
          this.ofMessages.push(budget)
          break
        case 'calls':
          for (const tool of tools) this.byTool.set(tool, [...this.ofCallsTo(tool), budget])
          break
        case 'key-exchanges':
          this.ofExchanges = exchangeBudgetOf(budget)
          break
        default:
          throw new Error(`Nothing charges a limit that counts ${counts satisfies never}.`)
      }
    }
  }

  ofCallsTo(tool: string): readonly Budget[] {
    return this.byTool.get(tool) ?? NONE
  }
}

/** How far back each limit can look, by the word that ends its buckets' ids. */
export function reachOfLimits(limits: readonly LimitRule[]): Record<string, number> {
  const exchanges = new Budgets(limits).ofExchanges?.budget.limit
  return Object.fromEntries(
    limits.map((limit) => [limit === exchanges ? EXCHANGE_BUCKETS : limit.name, reachMs(limit.meter)]),
  )
}
