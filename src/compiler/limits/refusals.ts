import { codeWhenFull, type LimitRule, type Terms, termsOf } from '../../definition/limits.js'
import type { Spec } from '../spec.js'
import { COUNTS } from './counts.js'

/** The limit's terms on each plan that it limits. */
export function termsOnPlans(limit: LimitRule, plans: readonly string[]): Terms[] {
  return (plans.length > 0 ? plans : [null]).flatMap((plan) => termsOf(limit, plan) ?? [])
}

/** Whether it can refuse a request to the endpoint. */
export const refuses = (limit: LimitRule): boolean => limit.enforce !== false && codeWhenFull(limit) !== null

/** The codes with which a limit refuses on the spec's plans. One account's own terms are not published. */
export function codesOf(limit: LimitRule, { plans, http }: Pick<Spec, 'plans' | 'http'>): string[] {
  if (!refuses(limit)) return []
  const terms = termsOnPlans(limit, plans)
  const takesWholeBatch = COUNTS[limit.counts].belowMaxBatch === 'batch_over_limit' && limit.refusal === 'http'
  return [
    codeWhenFull(limit),
    terms.some(({ max }) => max === 0) && 'not_in_plan',
    takesWholeBatch && terms.some(({ max, capacity }) => max > 0 && capacity < http.maxBatch) && 'batch_over_limit',
  ].filter((code) => typeof code === 'string')
}
