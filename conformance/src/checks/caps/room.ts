import type { Budget } from '../../limits/budget.js'
import type { Demand } from '../../limits/pacer.js'
import type { Run } from '../../run/run.js'
import { Skip } from '../../verdict.js'

/** Whether the quotas on calls and traffic have this many such requests left. */
export function quotasAllow({ client: { pacer } }: Run, demand: Demand, count: number): boolean {
  return pacer
    .chargesOf(demand)
    .every(([budget]) => pacer.allowanceOf(budget, 'burst') >= (budget.limit.isQuota ? budget.used + count : 1))
}

/** The most such requests that the limits on calls and traffic ever take at once. */
export function largestWave({ client: { pacer } }: Run, demand: Demand): number {
  return Math.min(...pacer.chargesOf(demand).map(([budget]) => pacer.allowanceOf(budget, 'burst')))
}

/** Waits until those limits have room for all the requests at once, so that none of them explains a refusal. */
export async function waitForRoom({ client: { pacer } }: Run, demands: Demand[]): Promise<void> {
  const levels = new Map<Budget, number>()
  for (const [budget, amount] of demands.flatMap((demand) => pacer.chargesOf(demand))) {
    levels.set(budget, (levels.get(budget) ?? pacer.allowanceOf(budget, 'burst')) - amount)
  }
  const [scarce] = [...levels].find(([{ limit, used }, level]) => level < (limit.isQuota ? used : 0)) ?? []
  if (scarce) throw new Skip(`${scarce.limit.name} leaves no room to try it.`, 'circumstance')
  await pacer.waitFor([...levels])
}
