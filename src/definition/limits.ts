// A limit is what it counts and how. Whatever differs by member is in a table or a switch that must name every member,
// so after adding one here, tsc lists the places that have yet to learn of it.

/** What a limit counts. */
export const COUNTED = ['messages', 'calls', 'key-exchanges'] as const
export type Counted = (typeof COUNTED)[number]

/** How a limit counts. */
export type Meter = { kind: 'sliding'; windowMs: number } | { kind: 'calendar'; period: Period }
export type MeterKind = Meter['kind']

/** Who has a budget of their own. */
export const HOLDERS = ['key', 'user', 'account', 'ip'] as const
export type Holder = (typeof HOLDERS)[number]

/** Of the UTC calendar. */
export const PERIODS = ['day', 'month'] as const
export type Period = (typeof PERIODS)[number]

export type RefusalStyle = 'http' | 'tool-error'

export interface LimitRule {
  name: string
  counts: Counted
  meter: Meter
  per: Holder
  /** A number, or one for each plan that is limited. */
  max: number | Record<string, number>
  refusal: RefusalStyle
  /** The tools that count, resolved from `kind`, `tools` and `except`. Empty for a limit that selects none. */
  tools: readonly string[]
  /** For `key-exchanges` only. */
  rememberMs: number | null
  /** Words for the placeholders of the limit's sentence: "reading calls", "reading call", "key", "minute". */
  wording: { counts: string; countsOne: string; per: string; window: string }
}

/** The code that a full limit refuses with. */
export const CODE_WHEN_FULL: Record<MeterKind, 'rate_limited' | 'quota_exceeded'> = {
  sliding: 'rate_limited',
  calendar: 'quota_exceeded',
}

const DAY_MS = 24 * 60 * 60 * 1000
export const LONGEST_PERIOD_MS: Record<Period, number> = { day: DAY_MS, month: 31 * DAY_MS }

/** The longest that one use goes on counting. */
export function reachMs(meter: Meter): number {
  switch (meter.kind) {
    case 'sliding':
      return meter.windowMs
    case 'calendar':
      return LONGEST_PERIOD_MS[meter.period]
  }
}

/** Undefined for a plan that is not limited. */
export function maxOnPlan({ max }: Pick<LimitRule, 'max'>, plan: string | null): number | undefined {
  if (typeof max === 'number') return max
  return plan !== null && Object.hasOwn(max, plan) ? max[plan] : undefined
}
