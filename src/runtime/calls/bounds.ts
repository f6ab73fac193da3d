import { fill } from '../../definition/fill.js'
import type { BalanceBound, Bound, Cap, CapBound, DailyBound } from '../../store/bounds.js'
import { spenderOf } from '../limits/buckets.js'
import type { Budget } from '../limits/budgets.js'
import { Refusal, timeInSentence } from '../refusal.js'
import type { Call, Execution } from './execution.js'

/** What a bound says to a call that it has no room for. */
interface Advice {
  refusal: Refusal
  /** How long the bound stays in the way. */
  lastsMs: number
}

interface Asked {
  cost: number
  /** Since the bounds were read. */
  agoMs: number
  phrases: Record<string, string>
  hasMeteredTools: boolean
}

/** What to do, and until when the bound is in the way. A number is in milliseconds since the epoch. */
interface Remedy {
  phrase: string
  until: number | 'calls end' | 'never'
}

interface Worded {
  remedy: string
  waitMs?: number
  lastsMs: number
}

const FOR_GOOD = Number.POSITIVE_INFINITY

export function capsOf({ spendingLimits, identity }: Call): Cap[] {
  return spendingLimits.map((budget) => {
    const terms = budget.termsFor(identity)
    const bucket = budget.buckets.of(spenderOf(identity, ''), terms)
    return { name: budget.limit.name, bucket, max: terms.max, isSoft: budget.isSoft }
  })
}

function dailyAdvice({ dailyLimit, used, held, resetsAt, now }: DailyBound, asked: Asked): Advice {
  const { cost, agoMs, phrases, hasMeteredTools } = asked
  // Other calls are mostly charged what they hold.
  const endsWithCalls = hasMeteredTools && used - held + cost <= dailyLimit
  // Tomorrow helps only a call that fits within a whole day's limit.
  const waitMs = !endsWithCalls && cost <= dailyLimit ? Date.parse(resetsAt) - Date.parse(now) - agoMs : undefined
  const values = { dailyLimit, used, remaining: Math.max(0, dailyLimit - used), resetsAt: timeInSentence(resetsAt) }
  const remedy = fill(phrases[endsWithCalls ? 'remedy.spendHeld' : 'remedy.awaitTomorrow'], { ...values, held })
  return {
    refusal: new Refusal('daily_limit', { cost, values: { ...values, remedy }, waitMs }),
    lastsMs: endsWithCalls ? 0 : (waitMs ?? FOR_GOOD),
  }
}

function balanceRemedy({ available, held, renewsAtMs, renewedBalance }: BalanceBound, cost: number): Remedy {
  if (cost <= available + held) return { phrase: 'remedy.spendHeld', until: 'calls end' }
  if (renewsAtMs === null || cost > renewedBalance) return { phrase: 'remedy.addCredits', until: 'never' }
  return { phrase: 'remedy.awaitAllowance', until: renewsAtMs }
}

function capRemedy({ used, held, steps }: CapBound, max: number, cost: number): Remedy {
  if (cost > max) return { phrase: 'remedy.spendLess', until: 'never' }
  if (used + cost <= max) return { phrase: 'remedy.spendHeld', until: 'calls end' }
  // The wait is long enough even if the running calls are charged all that they hold.
  const [until] = steps.find(([, left]) => left + held + cost <= max) ?? (steps.at(-1) as CapBound['steps'][0])
  return { phrase: 'remedy.spendLater', until }
}

/** Nobody knows when a running call ends or how much it gives back, so that remedy names no wait. */
function worded(
  { phrase, until }: Remedy,
  { held, nowMs }: BalanceBound | CapBound,
  { phrases, agoMs }: Asked,
): Worded {
  const words = (resetsAt = ''): string => fill(phrases[phrase] as string, { held, resetsAt })
  if (typeof until !== 'number') return { remedy: words(), lastsMs: until === 'never' ? FOR_GOOD : 0 }
  const waitMs = until - nowMs - agoMs
  return { remedy: words(timeInSentence(new Date(Math.ceil(until / 1000) * 1000))), waitMs, lastsMs: waitMs }
}

function balanceAdvice(bound: BalanceBound, asked: Asked): Advice {
  const { cost } = asked
  const { remedy, waitMs, lastsMs } = worded(balanceRemedy(bound, cost), bound, asked)
  return {
    refusal: new Refusal('low_balance', { cost, waitMs, values: { available: bound.available, remedy } }),
    lastsMs,
  }
}

function capAdvice({ spendingLimits, identity }: Call, bound: CapBound & Bound, asked: Asked): Advice {
  const { cost } = asked
  const budget = spendingLimits.find(({ limit }) => limit.name === bound.name) as Budget
  const terms = budget.termsFor(identity)
  const { remedy, waitMs, lastsMs } = worded(capRemedy(bound, terms.max, cost), bound, asked)
  const details = { cost, waitMs, values: { remaining: bound.room, remedy } }
  return { refusal: budget.refusal('spending_limit', terms, identity.account.plan, details), lastsMs }
}

function adviceOf(call: Call, bound: Bound, asked: Asked): Advice {
  switch (bound.outcome) {
    case 'daily_limit':
      return dailyAdvice(bound, asked)
    case 'low_balance':
      return balanceAdvice(bound, asked)
    case 'spending_limit':
      return capAdvice(call, bound, asked)
  }
}

/** Of several bounds, the one that lasts longest, or else the tightest: following another's advice would not be enough. */
export function refusalByBounds(execution: Execution, bounds: readonly Bound[], cost: number, agoMs = 0): Refusal {
  const { phrases, tools } = execution.means.definition
  const hasMeteredTools = Object.values(tools).some(({ metered }) => metered)
  return bounds
    .filter(({ room }) => room < cost)
    .sort((a, b) => a.room - b.room)
    .map((bound) => adviceOf(execution.call, bound, { cost, agoMs, phrases, hasMeteredTools }))
    .reduce((longest, advice) => (advice.lastsMs > longest.lastsMs ? advice : longest)).refusal
}
