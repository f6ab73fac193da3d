import { COUNTED, type Counted } from '../../definition/limits.js'
import type { Path, Report } from '../diagnostics.js'
import { isObject, own } from '../json.js'
import { COUNTS } from '../limits/counts.js'
import { PER } from '../limits/holders.js'
import { METER_KEYS, METERS, metersOf } from '../limits/meters.js'
import { OTHER_PLANS } from '../limits/plans.js'
import { SELECTION_KEYS } from '../limits/selection.js'
import type { LimitSpec, Spec } from '../spec.js'
import { listOf } from '../words.js'

export function checkLimits(spec: Spec, report: Report): void {
  const limits = Object.entries(spec.limits)
  for (const [name, limit] of limits) {
    const path = ['limits', name]
    checkMeter(limit, path, report)
    checkMax(limit, path, spec, report)
    if (report.isDiscarded([...path, 'counts'])) continue
    checkSelection(limit, path, spec, report)
    checkFitsCount(limit, path, report)
  }
  for (const counts of COUNTED.filter((each) => COUNTS[each].check.onePerSpec)) {
    const [first, ...others] = limits.filter(([, limit]) => limit.counts === counts).map(([name]) => name)
    for (const name of others) report.add('conflict', ['limits', name], `counts ${counts}, as ${first} does. Keep one.`)
  }
}

const countsThat = (test: (counts: Counted) => unknown): string => `counts: ${listOf(COUNTED.filter(test), 'or')}`

function checkMeter(limit: LimitSpec, path: Path, report: Report): void {
  const [first, ...others] = metersOf(limit).flatMap(({ kind }) => METERS[kind].key ?? [])
  for (const key of others) report.add('conflict', [...path, key], `is given beside ${first}. Keep one of the two.`)
  if (own(COUNTS, limit.counts)?.check.meters.includes('level')) return
  if (first || METER_KEYS.some((key) => report.isDiscarded([...path, key]))) return
  report.add('missing-key', path, 'has no window. Add one, such as window: 60s, or period: day for a quota.')
}

function checkMax({ max, per, counts }: LimitSpec, path: Path, spec: Spec, report: Report): void {
  const at = [...path, 'max']
  const { maxBatch } = spec.http
  // Either of `counts` and `per` may have been taken out as a mistake.
  const mustFitBatch = own(COUNTS, counts)?.belowMaxBatch === 'mistake'
  const lacksPlan = own(PER, per)?.check.hasPlan === false
  const checkFitsBatch = (most: number, where: Path): void => {
    if (!mustFitBatch || most === 0 || !(most < maxBatch) || report.isDiscarded(['http', 'maxBatch'])) return
    const fix = 'Raise it, or lower http.maxBatch.'
    report.add(
      'conflict',
      where,
      `is ${most}, below the maxBatch of ${maxBatch}, so a full batch could never pass. ${fix}`,
    )
  }
  if (!isObject(max)) {
    checkFitsBatch(max, at)
    return
  }
  if (lacksPlan) report.add('conflict', at, 'cannot vary by plan, because an address has no plan. Give one number.')
  else if (!report.isDiscarded(['plans'])) checkPlans(Object.keys(max), at, spec.plans, report)
  for (const [plan, most] of Object.entries(max)) checkFitsBatch(Number(most), [...at, plan])
}

function checkPlans(named: readonly string[], at: Path, plans: readonly string[], report: Report): void {
  if (plans.length === 0) {
    report.add('undeclared', at, `varies by plan, and the spec has no plans. Add plans: [${named.join(', ')}].`)
    return
  }
  const declared = Object.fromEntries(plans.map((plan) => [plan, true]))
  for (const plan of named.filter((one) => one !== OTHER_PLANS))
    report.expectDeclared([...at, plan], plan, 'plans', declared)
  const missing = plans.filter((plan) => !named.includes(plan))
  if (missing.length > 0 && !named.includes(OTHER_PLANS))
    report.add('missing-key', at, `must name every plan. Add ${missing.join(', ')}, with a number or unlimited.`)
}

function checkSelection(limit: LimitSpec, path: Path, spec: Spec, report: Report): void {
  for (const key of SELECTION_KEYS) {
    if (!limit[key] || COUNTS[limit.counts].selectsTools) continue
    const needed = countsThat((counts) => COUNTS[counts].selectsTools)
    report.add('conflict', [...path, key], `selects tools, so it needs ${needed}.`)
  }
  if (limit.kind && limit.tools)
    report.add('conflict', [...path, 'tools'], 'is given beside kind. Keep one of the two.')
  for (const key of ['tools', 'except'] as const) {
    for (const [index, tool] of (limit[key] ?? []).entries()) {
      report.expectDeclared([...path, key, index], tool, 'tools', spec.tools)
    }
  }
}

function checkFitsCount(limit: LimitSpec, path: Path, report: Report): void {
  const conflict = (key: string, problem: string): void => report.add('conflict', [...path, key], problem)
  const { check, defaults } = COUNTS[limit.counts]
  if (limit.remember && !defaults.remember)
    conflict('remember', `belongs to ${countsThat((counts) => COUNTS[counts].defaults.remember)}. Remove it.`)
  for (const [key, problem] of Object.entries(check.conflicts(limit))) if (problem) conflict(key, problem)
  const fitting = check.meters.map((kind) => `a ${METERS[kind].key}`)
  for (const { kind } of metersOf(limit)) {
    if (check.meters.includes(kind)) continue
    const counted = limit.counts.replace('-', ' ')
    conflict(METERS[kind].key ?? 'counts', `cannot be used for ${counted}. Give ${listOf(fitting, 'or')}.`)
  }
}
