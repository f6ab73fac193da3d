import { type Contract, everyLimitOf } from '../config/contract.js'
import { capacityFor, fillTimeFor, maxFor, type NamedLimit, plansNamedBy, spanOf } from '../config/limit.js'
import type { Policy, RateLimitFields, State } from '../wire/rate-limit-fields.js'

const DAY_SECONDS = 86_400

function hasSpan(limit: NamedLimit, seconds: number | undefined, milliseconds: number): boolean {
  if (limit.counts === 'running') return seconds === undefined
  if (limit.period === 'month') return [28, 29, 30, 31].some((days) => seconds === days * DAY_SECONDS)
  // The draft has no way to write part of a second.
  return seconds === undefined ? milliseconds % 1000 !== 0 : Math.abs(seconds * 1000 - milliseconds) < 1000
}

function fitsOnPlan(limit: NamedLimit, plan: string | undefined, { quota, seconds, unit, burst }: Policy): boolean {
  const capacity = capacityFor(limit, plan)
  if (unit !== (limit.counts === 'running' ? 'concurrent-requests' : 'requests')) return false
  if (burst !== undefined && burst !== capacity) return false
  // A bucket may give its rate, or its size and the time that it takes to fill.
  return (
    (quota === maxFor(limit, plan) && hasSpan(limit, seconds, spanOf(limit))) ||
    (quota === capacity && hasSpan(limit, seconds, fillTimeFor(limit, plan)))
  )
}

/** The enforced limits that a policy can stand for: the one of its name, or else any with its numbers. */
export function limitsBehind(contract: Contract, policy: Policy, plan: string | undefined): NamedLimit[] {
  const all = everyLimitOf(contract)
  const named = all.filter(({ name }) => name === policy.name)
  return (named.length > 0 ? named : all).filter((limit) => {
    const plans = plan ? [plan] : [undefined, ...plansNamedBy(limit)]
    return limit.enforce !== false && plans.some((one) => fitsOnPlan(limit, one, policy))
  })
}

/** What an answer says is left of this limit. Undefined if it does not name it, or might mean another. */
export function stateIn(
  contract: Contract,
  { policies, states }: RateLimitFields,
  limit: NamedLimit,
  plan: string | undefined,
): State | undefined {
  const policy = policies.find((policy) => {
    const limits = limitsBehind(contract, policy, plan)
    return limits.length === 1 && limits[0] === limit
  })
  return states.find(({ name }) => name === policy?.name)
}
