import {
  type Counted,
  type Holder,
  type LimitRule,
  type MeterKind,
  maxOnPlan,
  type Terms,
} from '../definition/limits.js'
import { Budget, UNLIMITED } from '../runtime/limits/budgets.js'
import type { Database } from '../store/database.js'
import { asOwnLimits, type OwnLimit, type OwnTerms, readOwnTerms } from '../store/own-limits.js'
import { type LimitInForce, type LimitUse, readUses } from './limit-use.js'
import type { LimitRules } from './served-limits.js'

/** One limit, as it holds for an account at this moment. */
export interface LimitStatus {
  limit: string
  counts: Counted
  per: Holder
  /** `calendar` is a limit with a period, and `level` one on running calls or keys. */
  meter: MeterKind
  /** The number in force, in words: "100 reading calls per day". */
  description: string
  max: OwnTerms['max']
  /** A bucket's most at once, which is what its `used` can reach. */
  burst: number | null
  source: 'plan' | 'own'
  /** When the account's own number ends. */
  until: string | null
  planMax: OwnTerms['max']
  enforced: boolean
  /** Where another plan has more. */
  upgradeUrl: string | null
  /** By the account, or by its busiest key or user. Null where that is not kept, as for a limit by address. */
  used: number | null
  freesAt: string | null
  /** For a limit per key or user: those that have used any, the busiest first. */
  holders: LimitUse[]
}

export interface AccountLimits {
  plan: string | null
  limits: LimitStatus[]
  /** The account has so many keys that `holders` were looked for only among some, with those that called last. */
  partial: boolean
  /** Its own numbers for limits that the spec no longer has, or now counts by address. They have no effect. */
  leftOver: OwnLimit[]
}

/** A whole account, or one user who sees no other's use. */
interface Asker {
  account: { id: string; plan: string | null }
  user: string | null
}

function describe({ wording, meter, counts, enforce }: LimitRule, terms: Terms): string {
  if (terms === UNLIMITED) return `unlimited ${wording.counts}`
  const { max, capacity } = terms
  if (max === 0 && enforce !== false) return `no ${wording.counts}`
  const amount = `${max.toLocaleString('en')} ${max === 1 ? wording.countsOne : wording.counts}`
  if (meter.kind === 'level') return counts === 'keys' ? amount : `${amount} at once`
  return `${amount} per ${wording.window}${capacity === max ? '' : `, in bursts of ${capacity.toLocaleString('en')}`}`
}

function statusOf(
  { budget, terms }: LimitInForce,
  plan: string | null,
  own?: OwnTerms,
  uses?: LimitUse[],
): LimitStatus {
  const { limit } = budget
  const isLimited = terms !== UNLIMITED
  return {
    limit: limit.name,
    counts: limit.counts,
    per: limit.per,
    meter: limit.meter.kind,
    description: describe(limit, terms),
    max: isLimited ? terms.max : 'unlimited',
    burst: isLimited && limit.meter.kind === 'bucket' ? terms.capacity : null,
    source: own ? 'own' : 'plan',
    until: own?.until ?? null,
    planMax: maxOnPlan(limit, plan) ?? 'unlimited',
    enforced: !budget.isSoft,
    upgradeUrl: (isLimited && budget.upgradeUrlFor(terms)) || null,
    used: uses ? (uses[0]?.used ?? 0) : null,
    freesAt: uses?.[0]?.freesAt ?? null,
    holders: limit.per === 'account' ? [] : (uses ?? []),
  }
}

/** What `lintel limits show` and Settings show. `mostKeys` bounds the work for an account with very many. */
export async function readAccountLimits(
  database: Database,
  { limits, plans }: LimitRules,
  { account, user }: Asker,
  mostKeys: number,
): Promise<AccountLimits> {
  const stored = [...(await readOwnTerms(database, account.id))]
  const applies = ([name]: [string, OwnTerms]): boolean => limits.some((one) => one.name === name && one.per !== 'ip')
  const own = new Map(stored.filter(applies))
  const customer = { account, ownLimits: asOwnLimits(own) }
  const inForce = limits.map((limit): LimitInForce => {
    const budget = new Budget(limit, plans)
    return { budget, terms: budget.termsFor(customer) }
  })
  const { byLimit, isPartial } = await readUses(database, { accountId: account.id, user }, inForce, mostKeys)
  return {
    plan: account.plan,
    limits: inForce.map((one) => statusOf(one, account.plan, own.get(one.budget.limit.name), byLimit.get(one))),
    partial: isPartial,
    leftOver: stored.filter((entry) => !applies(entry)).map(([limit, terms]) => ({ limit, ...terms })),
  }
}

export type Fullness = 'open' | 'full' | 'over' | 'closed'

/** `over` is past a limit that is not enforced, and `closed` is one of 0 that is. */
export function fullnessOf({ max, burst, enforced }: LimitStatus, used: number | null): Fullness {
  if (max === 'unlimited') return 'open'
  if (!enforced) return (used ?? 0) > (burst ?? max) ? 'over' : 'open'
  if (max === 0) return 'closed'
  return (used ?? 0) >= (burst ?? max) ? 'full' : 'open'
}
