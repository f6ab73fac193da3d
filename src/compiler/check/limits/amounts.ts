import type { Path, Report } from '../../diagnostics.js'
import { isObject, own } from '../../json.js'
import { COUNTS } from '../../limits/counts.js'
import { PER } from '../../limits/holders.js'
import { keyFor, plansWithRate } from '../../limits/plans.js'
import type { Amounts, LimitSpec, Spec } from '../../spec.js'
import { checkPlansNamed } from './plans.js'

/** Checks `max` and `burst`. Any key of the limit may have been taken out as a mistake. */
export function checkAmounts(limit: LimitSpec, path: Path, spec: Spec, report: Report): void {
  if (limit.max === undefined) return
  if (own(PER, limit.per)?.hasPlan === false) checkWithoutPlans(limit, path, report)
  else checkByPlan(limit, path, spec.plans, report)
  checkFitsBatch(limit, path, spec, report)
}

function checkWithoutPlans(limit: LimitSpec, path: Path, report: Report): void {
  for (const key of (['max', 'burst'] as const).filter((one) => isObject(limit[one])))
    report.add('conflict', [...path, key], 'cannot vary by plan, because an address has no plan. Give one number.')
  if (limit.max === 0)
    report.add('conflict', [...path, 'max'], 'is 0 for every address, so nobody would have access. Give at least 1.')
}

export function checkByPlan({ max, burst }: LimitSpec, path: Path, plans: readonly string[], report: Report): void {
  if (isObject(max)) checkPlansNamed(max, [...path, 'max'], { plans, value: 'a number or unlimited' }, report)
  if (!isObject(burst)) return
  const at = [...path, 'burst']
  const needed = plansWithRate(max, plans)
  checkPlansNamed(burst, at, { plans, needed, value: 'a number' }, report)
  for (const [where, most] of valuesOn(needed, burst, at, plans)) {
    if (most === 0 || most === 'unlimited')
      report.add('conflict', where, `is ${most}, which a burst may be only where max is too. Give a number from 1.`)
  }
}

/** What is written for these plans, and where. */
function valuesOn(some: readonly string[], written: Amounts, at: Path, plans: readonly string[]): [Path, unknown][] {
  if (typeof written === 'number') return [[at, written]]
  const keys = new Set(some.map((plan) => keyFor(written, plan, plans)))
  return [...keys].map((key) => [[...at, key], own(written, key)])
}

function checkFitsBatch(limit: LimitSpec, path: Path, { http, plans }: Spec, report: Report): void {
  if (own(COUNTS, limit.counts)?.belowMaxBatch !== 'mistake' || limit.enforce === false) return
  if (
    [
      ['http', 'maxBatch'],
      [...path, 'burst'],
      [...path, 'algorithm'],
    ].some((at) => report.isDiscarded(at))
  )
    return
  const isBucket = limit.algorithm === 'bucket'
  const key = isBucket && limit.burst !== undefined ? 'burst' : 'max'
  const fix = `${isBucket && key === 'max' ? 'Add a larger burst' : 'Raise it'}, or lower http.maxBatch.`
  for (const [where, most] of valuesOn(plansWithRate(limit.max, plans), limit[key] as Amounts, [...path, key], plans)) {
    if (typeof most !== 'number' || most === 0 || most >= http.maxBatch) continue
    const problem = `is ${most}, below the maxBatch of ${http.maxBatch}, so a full batch could never pass.`
    report.add('conflict', where, `${problem} ${fix}`)
  }
}
