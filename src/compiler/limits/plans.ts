import type { ByPlan } from '../../definition/limits.js'
import { filterEntries, own } from '../json.js'
import type { Amounts, LimitSpec } from '../spec.js'

/** Stands for every plan that is not named, unless a plan has this very name. */
export const OTHER_PLANS = 'default'

export const coversOtherPlans = (written: object, plans: readonly string[]): boolean =>
  Object.hasOwn(written, OTHER_PLANS) && !plans.includes(OTHER_PLANS)

/** The key of a map by plan that holds for this plan. */
export const keyFor = (written: object, plan: string, plans: readonly string[]): string =>
  !Object.hasOwn(written, plan) && coversOtherPlans(written, plans) ? OTHER_PLANS : plan

/** Names each plan that has a number, and no other. */
export function forEachPlan(written: Amounts, plans: readonly string[]): ByPlan {
  if (typeof written === 'number') return written
  const amounts = plans.map((plan) => [plan, own(written, keyFor(written, plan, plans))])
  return Object.fromEntries(amounts.filter(([, amount]) => typeof amount === 'number'))
}

export const numbersIn = (amount: ByPlan): number[] => (typeof amount === 'number' ? [amount] : Object.values(amount))

/** Those that have neither no access nor no limit. Only they can have a burst. */
export function plansWithRate(max: Amounts, plans: readonly string[]): string[] {
  const most = forEachPlan(max, plans)
  return plans.filter((plan) => (typeof most === 'number' ? most : own(most, plan)))
}

/** A bucket's size. Plans without a rate may be left out. */
export function burstOf({ max, burst = max }: Pick<LimitSpec, 'max' | 'burst'>, plans: readonly string[]): ByPlan {
  const amounts = forEachPlan(burst, plans)
  if (typeof amounts === 'number') return amounts
  const rated = plansWithRate(max, plans)
  return filterEntries(amounts, (_, plan) => rated.includes(plan))
}
