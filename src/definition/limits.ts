// A limit is what it counts and how. Whatever differs by member is in a table or a switch that must name every member,
// so after adding one here, tsc lists the places that have yet to learn of it.

/** What a limit counts. */
export const COUNTED = ['requests', 'messages', 'calls', 'key-exchanges', 'running', 'credits', 'keys'] as const
export type Counted = (typeof COUNTED)[number]

/** How a limit counts. A `level` is how many there are at one time, so it has no span. */
export type Meter =
  | { kind: 'sliding'; windowMs: number }
  | { kind: 'fixed'; windowMs: number }
  | { kind: 'bucket'; windowMs: number; burst: ByPlan }
  | { kind: 'calendar'; period: Period }
  | { kind: 'level' }
export type MeterKind = Meter['kind']

/** Who has a budget of their own. */
export const HOLDERS = ['key', 'user', 'account', 'ip'] as const
export type Holder = (typeof HOLDERS)[number]

/** Of the UTC calendar. */
export const PERIODS = ['minute', 'hour', 'day', 'month'] as const
export type Period = (typeof PERIODS)[number]

export type RefusalStyle = 'http' | 'tool-error'

/** One number, or one for each plan that has any. */
export type ByPlan = number | Record<string, number>

export interface LimitRule {
  name: string
  counts: Counted
  meter: Meter
  per: Holder
  /** A plan that is left out is not limited, and one with 0 has no access. */
  max: ByPlan
  refusal: RefusalStyle
  /** The tools that count, resolved from `kind`, `tools` and `except`. Empty for a limit that selects none. */
  tools: readonly string[]
  /** For `key-exchanges` only. */
  rememberMs: number | null
  /** For `running` only: the wait that a refusal names, since nobody knows when a call will end. */
  retryAfterMs?: number
  /** Use past the limit is recorded, and never refused. */
  enforce?: false
  upgradeUrl?: string
  /** Words for the placeholders of the limit's sentence: "reading calls", "reading call", "key", "minute". */
  wording: { counts: string; countsOne: string; per: string; window: string }
}

const MINUTE_MS = 60 * 1000
const DAY_MS = 24 * 60 * MINUTE_MS
export const LONGEST_PERIOD_MS: Record<Period, number> = {
  minute: MINUTE_MS,
  hour: 60 * MINUTE_MS,
  day: DAY_MS,
  month: 31 * DAY_MS,
}

export type FullCode = 'rate_limited' | 'quota_exceeded' | 'too_many_running' | 'spending_limit'

/** The code that a full limit refuses with. Null for one that no request to the endpoint can fill. */
export function codeWhenFull({ counts, meter }: Pick<LimitRule, 'counts' | 'meter'>): FullCode | null {
  switch (counts) {
    case 'requests':
    case 'messages':
    case 'calls':
    case 'key-exchanges':
      // An agent should wait out a minute, and stop for anything longer.
      return meter.kind === 'calendar' && meter.period !== 'minute' ? 'quota_exceeded' : 'rate_limited'
    case 'running':
      return 'too_many_running'
    case 'credits':
      return 'spending_limit'
    case 'keys':
      return null
  }
}

/** The length of one of its spans, at the longest. */
export function reachMs(meter: Meter): number {
  switch (meter.kind) {
    case 'sliding':
    case 'fixed':
    case 'bucket':
      return meter.windowMs
    case 'calendar':
      return LONGEST_PERIOD_MS[meter.period]
    case 'level':
      return 0
  }
}

export function onPlan(amount: ByPlan, plan: string | null): number | undefined {
  if (typeof amount === 'number') return amount
  return plan !== null && Object.hasOwn(amount, plan) ? amount[plan] : undefined
}

/** Undefined for a plan that is not limited. */
export const maxOnPlan = ({ max }: Pick<LimitRule, 'max'>, plan: string | null): number | undefined => onPlan(max, plan)

/** What an operator has set for one account, by the limit's name. Null is no limit. */
export type OwnLimits = Record<string, number | null>

/** A limit as it holds for one account. */
export interface Terms {
  max: number
  /** The most at once: a bucket's burst, and otherwise `max`. */
  capacity: number
  /** An operator set it for this account. */
  isOwn: boolean
}

/** Undefined where the account is not limited. */
export function termsOf(limit: LimitRule, plan: string | null, ownLimits?: OwnLimits | null): Terms | undefined {
  const ofPlan = maxOnPlan(limit, plan)
  // An address is shared by accounts, so no one of them has terms for it.
  const isOwn = ownLimits != null && limit.per !== 'ip' && Object.hasOwn(ownLimits, limit.name)
  const max = isOwn ? ownLimits[limit.name] : ofPlan
  if (max == null) return undefined
  const burst = limit.meter.kind === 'bucket' ? onPlan(limit.meter.burst, plan) : undefined
  // An account's own rate keeps its plan's ratio of burst to rate.
  return { max, capacity: burst && ofPlan ? Math.ceil((burst * max) / ofPlan) : max, isOwn }
}
