import type { DeclaredLimit } from '../../conformance/src/config/limit.js'
import {
  capacityFor,
  isMetered,
  LONGEST_WAIT,
  maxFor,
  plansNamedBy,
  spanOf,
} from '../../conformance/src/config/limit.js'
import { millisecondsOf } from '../../conformance/src/config/units.js'

/** A bucket that fills faster than the kit can send is never empty, so it is the time to fill that is shortened. */
function bucketWindow(limit: DeclaredLimit, window: string): string {
  const plans = [undefined, ...plansNamedBy(limit)].filter((plan) => isMetered(limit, plan))
  const windowsToFill = Math.min(...plans.map((plan) => capacityFor(limit, plan) / maxFor(limit, plan)))
  const seconds = Math.max(1, Math.ceil(millisecondsOf(window) / 1000 / windowsToFill))
  return `${Math.min(seconds, spanOf(limit) / 1000)}s`
}

function shortened(limit: DeclaredLimit, window: string): Partial<DeclaredLimit> | undefined {
  if (limit.period === 'minute') return { window, algorithm: 'fixed' }
  // The kit never waits for such a limit on credits, and could not spend a large one within seconds.
  if (!limit.window || (limit.counts === 'credits' && spanOf(limit) > LONGEST_WAIT)) return undefined
  return { window: limit.algorithm === 'bucket' ? bucketWindow(limit, window) : window }
}

/** An overlay's limits, under which each of a contract's windows and minutes is whole again after `window`. */
export function withShortWindows(limits: Record<string, DeclaredLimit>, window: string): object {
  const changes = Object.entries(limits).map(([name, limit]) => [name, shortened(limit, window)])
  return Object.fromEntries(changes.filter(([, change]) => change))
}
