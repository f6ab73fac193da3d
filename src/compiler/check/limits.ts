import type { Path, Report } from '../diagnostics.js'
import { isObject } from '../json.js'
import type { LimitSpec, Spec } from '../spec.js'

export function checkLimits(spec: Spec, report: Report): void {
  const limits = Object.entries(spec.limits)
  for (const [name, limit] of limits) {
    const path = ['limits', name]
    checkSpan(limit, path, report)
    checkMax(limit, path, spec, report)
    if (report.isDiscarded([...path, 'counts'])) continue
    checkSelection(limit, path, spec, report)
    checkKeyExchanges(limit, path, report)
  }
  const [first, ...others] = limits.filter(([, limit]) => limit.counts === 'key-exchanges').map(([name]) => name)
  for (const name of others)
    report.add('conflict', ['limits', name], `counts key-exchanges, as ${first} does. Keep one.`)
}

function checkSpan({ window, period }: LimitSpec, path: Path, report: Report): void {
  if (window && period) report.add('conflict', [...path, 'period'], 'is given beside window. Keep one of the two.')
  if (window || period || ['window', 'period'].some((key) => report.isDiscarded([...path, key]))) return
  report.add('missing-key', path, 'has no window. Add one, such as window: 60s, or period: day for a quota.')
}

function checkMax({ max, per, counts }: LimitSpec, path: Path, spec: Spec, report: Report): void {
  const at = [...path, 'max']
  const { maxBatch } = spec.http
  const checkFitsBatch = (most: number, where: Path): void => {
    if (counts !== 'messages' || !(most < maxBatch) || report.isDiscarded(['http', 'maxBatch'])) return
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
  if (per === 'ip') report.add('conflict', at, 'cannot vary by plan, because an address has no plan. Give one number.')
  else if (!report.isDiscarded(['plans'])) checkPlans(Object.keys(max), at, spec.plans, report)
  for (const [plan, most] of Object.entries(max)) checkFitsBatch(Number(most), [...at, plan])
}

function checkPlans(named: readonly string[], at: Path, plans: readonly string[], report: Report): void {
  if (plans.length === 0) {
    report.add('undeclared', at, `varies by plan, and the spec has no plans. Add plans: [${named.join(', ')}].`)
    return
  }
  const declared = Object.fromEntries(plans.map((plan) => [plan, true]))
  for (const plan of named) report.expectDeclared([...at, plan], plan, 'plans', declared)
  const missing = plans.filter((plan) => !named.includes(plan))
  if (missing.length > 0)
    report.add('missing-key', at, `must name every plan. Add ${missing.join(', ')}, with a number or unlimited.`)
}

function checkSelection(limit: LimitSpec, path: Path, spec: Spec, report: Report): void {
  for (const key of ['kind', 'tools', 'except'] as const) {
    if (limit[key] && limit.counts !== 'calls')
      report.add('conflict', [...path, key], 'selects tools, so it needs counts: calls.')
  }
  if (limit.kind && limit.tools)
    report.add('conflict', [...path, 'tools'], 'is given beside kind. Keep one of the two.')
  for (const key of ['tools', 'except'] as const) {
    for (const [index, tool] of (limit[key] ?? []).entries()) {
      report.expectDeclared([...path, key, index], tool, 'tools', spec.tools)
    }
  }
}

function checkKeyExchanges(limit: LimitSpec, path: Path, report: Report): void {
  const conflict = (key: string, problem: string): void => report.add('conflict', [...path, key], problem)
  if (limit.counts !== 'key-exchanges') {
    if (limit.remember) conflict('remember', 'belongs to counts: key-exchanges. Remove it.')
    return
  }
  if (limit.per !== 'ip') conflict('per', 'must be ip: key exchanges are counted before the key is known.')
  if (limit.period) conflict('period', 'cannot be used for key exchanges. Give a window.')
  if (limit.refusal === 'tool-error')
    conflict('refusal', 'must be http: a key exchange is refused before any tool is known.')
}
