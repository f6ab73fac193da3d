import { onPlan } from '../../definition/limits.js'
import type { Path, Report } from '../diagnostics.js'
import { isObject } from '../json.js'
import { forEachPlan } from '../limits/plans.js'
import { selectedTools } from '../limits/selection.js'
import type { Spec, ToolSpec } from '../spec.js'
import { checkPlansNamed } from './limits/plans.js'

/** Checks prices, and what `credits` gives and allows. */
export function checkCredits(spec: Spec, report: Report): void {
  const tools = Object.entries(spec.tools)
  for (const [name, tool] of tools) {
    const path = ['tools', name, 'paid']
    if (!report.hasDiscardedWithin(path)) checkPrice(tool, path, report)
  }

  const hasOnlyFreeTools = !tools.some(([, { paid }]) => paid) && !report.hasDiscardedWithin(['tools'])
  for (const key of ['allowance', 'dailyDefault'] as const) {
    if (spec.credits?.[key] !== undefined && hasOnlyFreeTools)
      report.add(
        'conflict',
        ['credits', key],
        'is for paid tools, and no tool is paid. Give one a price, or remove it.',
      )
  }
  const amount = spec.credits?.allowance?.amount
  if (isObject(amount)) {
    const expected = { plans: spec.plans, value: 'a number, which may be 0' }
    checkPlansNamed(amount, ['credits', 'allowance', 'amount'], expected, report)
  }
  warnOfUnaffordable(spec, report)
}

function checkPrice({ paid, upstream }: ToolSpec, path: Path, report: Report): void {
  if (!paid) return
  const { price, metered, exampleCost } = paid
  const conflict = (key: string, problem: string): void => report.add('conflict', [...path, key], problem)
  if (metered && upstream !== undefined) {
    conflict(
      'metered',
      'needs a handler that calls charge, and this tool has an upstream. Remove it, and give a price.',
    )
  } else if (metered && price !== undefined) {
    conflict('price', 'stands beside metered, which charges what a call used. Keep one: metered goes with exampleCost.')
  } else if (metered && exampleCost === undefined) {
    report.add('missing-key', path, 'has no exampleCost. Add what the example is charged.')
  } else if (price === undefined && exampleCost === undefined) {
    report.add('missing-key', path, 'has no price. Add it, or exampleCost if the handler works the cost out.')
  } else if (price !== undefined && exampleCost !== undefined) {
    conflict('exampleCost', 'stands beside price, which the example costs too. Remove it.')
  }
}

/** Warns of a fixed price that no call could pay, unless an account or a key is given more by hand. */
function warnOfUnaffordable({ tools, limits, plans, credits }: Spec, report: Report): void {
  const warnAbove = (most: number, names: readonly string[], bound: string, fix: string): void => {
    for (const name of names) {
      const price = tools[name]?.paid?.price ?? 0
      if (price > most) report.warn('unaffordable', ['tools', name, 'paid', 'price'], `is ${price}, ${bound}. ${fix}`)
    }
  }
  for (const [name, limit] of Object.entries(limits)) {
    if (limit.counts !== 'credits' || limit.enforce === false || limit.max === undefined) continue
    const max = forEachPlan(limit.max, plans)
    const most = Math.max(...(plans.length > 0 ? plans : [null]).map((plan) => onPlan(max, plan) ?? Infinity))
    const bound = `and the limit ${name} allows at most ${most}, so every call is refused`
    warnAbove(most, selectedTools(limit, tools), bound, 'Lower the price, or raise that limit.')
  }
  const daily = credits?.dailyDefault
  if (daily === undefined) return
  const bound = `and credits.dailyDefault is ${daily}, so a new key is refused every call`
  warnAbove(daily, Object.keys(tools), bound, 'Lower the price, or raise that default.')
}
