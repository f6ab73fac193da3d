import type { Identity } from '../../store/identify.js'
import type { Spender } from '../limits/buckets.js'
import { type Budget, type Budgets, UNLIMITED } from '../limits/budgets.js'
import type { LimitGauge } from '../limits/headers.js'
import type { Envelope } from '../protocol/messages.js'

/** Proxies refuse long headers, and a spec may have a limit for each of a thousand tools. */
export const MOST_NAMED = 8

/**
 * The limits that an answer's headers name: those that its request counts under, or if there are none the limits on
 * calls. Nothing here depends on a call's arguments, so the headers tell nothing of an id.
 */
export function gaugesFor(
  budgets: Budgets,
  { messages }: Envelope,
  identity: Identity,
  spender: Spender,
): LimitGauge[] {
  const gaugesOf = (some: Iterable<Budget>): LimitGauge[] => {
    const gauges: LimitGauge[] = []
    for (const budget of some) {
      const terms = budget.termsFor(identity)
      // A client would slow down for a limit that refuses nothing, and the draft has no unit for credits.
      if (terms === UNLIMITED || budget.isSoft || budget.limit.counts === 'credits') continue
      gauges.push({ budget, terms, bucket: budget.buckets.of(spender, terms), capacity: terms.capacity })
      if (gauges.length === MOST_NAMED) break
    }
    return gauges
  }
  const own = gaugesOf(new Set([...budgets.ofTraffic, ...messages.flatMap(({ errand }) => errand?.budgets ?? [])]))
  return own.length > 0 ? own : gaugesOf(budgets.ofCalls)
}
