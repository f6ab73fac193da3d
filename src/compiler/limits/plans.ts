import type { ByPlan } from '../../definition/limits.js'
import { own } from '../json.js'
import type { LimitSpec } from '../spec.js'

/** Stands for every plan that is not named. */
export const OTHER_PLANS = 'default'

/** Names each plan that has a number, and no other. */
export function forEachPlan(written: LimitSpec['max'], plans: readonly string[]): ByPlan {
  if (typeof written === 'number') return written
  const amounts = plans.map((plan) => [plan, own(written, plan) ?? own(written, OTHER_PLANS)])
  return Object.fromEntries(amounts.filter(([, amount]) => typeof amount === 'number'))
}
