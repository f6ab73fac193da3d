import type { Path, Report } from '../../diagnostics.js'
import { own } from '../../json.js'
import { COUNTS } from '../../limits/counts.js'
import { SELECTION_KEYS, selectedTools } from '../../limits/selection.js'
import type { LimitSpec, Spec } from '../../spec.js'
import { checkAmounts } from './amounts.js'
import { checkFitsCount, checkOnePerSpec, countsThat } from './counted.js'
import { checkMeter } from './meter.js'

export function checkLimits(spec: Spec, report: Report): void {
  for (const [name, limit] of Object.entries(spec.limits)) {
    const path = ['limits', name]
    checkMeter(limit, path, report)
    checkAmounts(limit, path, spec, report)
    if (report.isDiscarded([...path, 'counts'])) continue
    checkSelection(limit, path, spec, report)
    checkFitsCount(limit, path, report)
  }
  checkOnePerSpec(spec, report)
}

function checkSelection(limit: LimitSpec, path: Path, spec: Spec, report: Report): void {
  const { selects } = COUNTS[limit.counts]
  for (const key of SELECTION_KEYS) {
    if (!limit[key] || selects) continue
    const needed = countsThat((counts) => COUNTS[counts].selects)
    report.add('conflict', [...path, key], `selects tools, so it needs ${needed}.`)
  }
  if (limit.kind && limit.tools)
    report.add('conflict', [...path, 'tools'], 'is given beside kind. Keep one of the two.')
  for (const key of ['tools', 'except'] as const) {
    for (const [index, tool] of (limit[key] ?? []).entries()) {
      report.expectDeclared([...path, key, index], tool, 'tools', spec.tools)
    }
  }
  if (selects?.among === 'paid' && !report.hasDiscardedWithin(['tools'])) checkSelectsPaid(limit, path, spec, report)
}

function checkSelectsPaid(limit: LimitSpec, path: Path, { tools }: Spec, report: Report): void {
  if (!Object.values(tools).some(({ paid }) => paid)) {
    report.add('conflict', [...path, 'counts'], 'is credits, and no tool is paid. Give one a price, or count calls.')
    return
  }
  for (const [index, name] of (limit.tools ?? []).entries()) {
    const tool = own(tools, name)
    if (tool && !tool.paid)
      report.add('conflict', [...path, 'tools', index], `names ${name}, which is free. Name only paid tools.`)
  }
  const namesOnlyPaid = limit.tools?.every((name) => own(tools, name)?.paid) ?? true
  if (namesOnlyPaid && selectedTools(limit, tools).length === 0) {
    const key = limit.kind === 'reading' ? 'kind' : 'except'
    report.add('conflict', [...path, key], 'leaves out every paid tool, so no credit would count. Remove it.')
  }
}
