import {
  codeWhenFull,
  type FullCode,
  type LimitRule,
  LONGEST_PERIOD_MS,
  maxOnPlan,
  reachMs,
  type Terms,
  termsOf,
} from '../../definition/limits.js'
import type { Identity } from '../../store/identify.js'
import type { Charge } from '../../store/manifest.js'
import { Refusal, type RefusalDetails, timeInSentence } from '../refusal.js'
import { Buckets, EXCHANGE_BUCKETS, type Spender } from './buckets.js'

export interface LimitCharge extends Charge {
  budget: Budget
  terms: Terms
}

type Particulars = Pick<RefusalDetails, 'values' | 'waitMs' | 'cost' | 'phrase'>

/** What decides a limit's numbers. */
export type Customer = Pick<Identity, 'ownLimits'> & { account: { plan: string | null } }

/** Use is counted on such a plan too, so that it is there after a change to another. */
export const UNLIMITED: Terms = { max: Number.MAX_SAFE_INTEGER, capacity: Number.MAX_SAFE_INTEGER, isOwn: false }

/** One limit, ready to be charged. */
export class Budget {
  readonly buckets: Buckets
  readonly isSoft: boolean

  constructor(
    readonly limit: LimitRule,
    private readonly plans: readonly string[] = [],
  ) {
    this.buckets = new Buckets(limit)
    this.isSoft = limit.enforce === false
  }

  termsFor({ account, ownLimits }: Customer): Terms {
    return termsOf(this.limit, account.plan, ownLimits) ?? UNLIMITED
  }

  /** Undefined where there is nothing to keep: a level has no history that another plan could inherit. */
  charge(spender: Spender, terms: Terms, need: number, take: number): LimitCharge | undefined {
    if (terms === UNLIMITED && !this.buckets.hasHistory) return undefined
    const bucket = this.buckets.of(spender, terms)
    return { budget: this, terms, bucket, max: terms.capacity, need, take, isSoft: this.isSoft, holder: undefined }
  }

  fullRefusal(terms: Terms, plan: string | null, { waitMs, freeAt }: { waitMs: number; freeAt?: Date }): Refusal {
    const code = codeWhenFull(this.limit) as FullCode
    const values = code === 'quota_exceeded' && freeAt ? { resetsAt: timeInSentence(freeAt) } : undefined
    return this.refusal(code, terms, plan, { values, waitMs: this.limit.retryAfterMs ?? waitMs })
  }

  /** No wait makes room for such a batch, but a 429 must name one. */
  oversizedBatchRefusal(terms: Terms, plan: string | null): Refusal {
    const waitMs = Math.min(reachMs(this.limit.meter), LONGEST_PERIOD_MS.day)
    return this.refusal('batch_over_limit', terms, plan, { waitMs })
  }

  /** Adds what every refusal by this limit has: its name, its words and, where another plan has more, its link. */
  refusal(code: string, terms: Terms, plan: string | null, details: Particulars = {}): Refusal {
    const { name: limit, wording } = this.limit
    const { max, capacity: burst } = terms
    const upgradeUrl = this.upgradeUrlFor(terms)
    const counts = max === 1 ? wording.countsOne : wording.counts
    const { per, window } = wording
    const words = { limit, max, burst, counts, per, window, plan: plan ?? '', upgradeUrl: upgradeUrl ?? '' }
    const postscripts = burst === max ? [] : ['burst']
    if (upgradeUrl) postscripts.push('upgrade')
    // Floods are refused here, and spreading these objects was a good part of what a refusal cost.
    const { waitMs, cost, phrase } = details
    const values = Object.assign(words, details.values)
    return new Refusal(code, { limit, values, waitMs, cost, phrase, postscripts, data: { limit, upgradeUrl } })
  }

  /** The limit's link, where another plan has more. An account's own terms hold on every plan. */
  upgradeUrlFor({ max, isOwn }: Terms): string | undefined {
    const { upgradeUrl } = this.limit
    return upgradeUrl && !isOwn && this.hasMoreThan(max) ? upgradeUrl : undefined
  }

  private hasMoreThan(max: number): boolean {
    if (typeof this.limit.max === 'number') return true
    return this.plans.some((plan) => (maxOnPlan(this.limit, plan) ?? Number.POSITIVE_INFINITY) > max)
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
  return { budget, max: max as number, windowMs: reachMs(meter), rememberMs: rememberMs as number }
}

const NONE: readonly Budget[] = []

/** A service's limits, sorted once by the step that charges them. */
export class Budgets {
  readonly countsAddresses: boolean
  /** Every request counts under these. */
  readonly ofTraffic: Budget[] = []
  /** Every limit on calls, whichever its tools. */
  readonly ofCalls: Budget[] = []
  /** Charged when a token is looked up. */
  readonly ofExchanges: ExchangeBudget | undefined
  private readonly byTool = new Map<string, Budget[]>()

  constructor(limits: readonly LimitRule[], plans: readonly string[] = []) {
    const all = limits.map((limit) => new Budget(limit, plans))
    this.countsAddresses = all.some(({ buckets }) => buckets.needsAddress)
    for (const budget of all) {
      const { counts, tools } = budget.limit
      switch (counts) {
        case 'requests':
        case 'messages':
          this.ofTraffic.push(budget)
          break
        case 'calls':
        case 'running':
        case 'credits':
          if (counts === 'calls') this.ofCalls.push(budget)
          for (const tool of tools) this.byTool.set(tool, [...this.ofCallsTo(tool), budget])
          break
        case 'key-exchanges':
          this.ofExchanges = exchangeBudgetOf(budget)
          break
        case 'keys':
          // Held where a key is made.
          break
        default:
          throw new Error(`Nothing charges a limit that counts ${counts satisfies never}.`)
      }
    }
  }

  /** Those on credits among them are charged with the call's hold, once its cost is known. */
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
