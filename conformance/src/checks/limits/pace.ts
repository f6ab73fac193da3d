import type { Limit } from '../../config/limit.js'
import { inSeconds, millisecondsOf } from '../../config/units.js'
import type { Budget } from '../../limits/budget.js'
import type { Demand } from '../../limits/pacer.js'
import type { Run } from '../../run/run.js'
import { Skip } from '../../verdict.js'

const LONGEST_DRAIN = millisecondsOf('15m')
/** For a drain that no window slows, and for the requests that follow it. */
const TIME_TO_SPARE = 60_000

export function windowsOf(run: Run, demand: Demand): [Budget, number][] {
  return run.client.pacer.chargesOf(demand).filter(([{ limit }]) => !limit.isQuota)
}

/** The windowed limit that slows this many requests most when they are spread over the demands, and by how long. */
function bottleneckOf(run: Run, demands: Demand[], count: number): { limit?: Limit; time: number } {
  const budgets = [...new Set(demands.flatMap((demand) => windowsOf(run, demand).map(([budget]) => budget)))]
  const delays = budgets.map(({ limit, span }) => {
    const perWindow = budgets.reduce((sum, budget) => sum + (budget.limit === limit ? budget.max : 0), 0)
    return { limit, time: (Math.ceil(count / perWindow) - 1) * span }
  })
  return delays.sort((a, b) => b.time - a.time)[0] ?? { time: 0 }
}

/** How long the windows make it take to send this much of a quota. Skips, before any of it is used, if too long. */
export function timeToDrain(run: Run, quota: Limit, demands: Demand[], count: number): number {
  const { limit, time } = bottleneckOf(run, demands, count)
  const longest = Math.min(LONGEST_DRAIN, quota.windowMs / 2)
  if (!limit || time <= longest) return time
  const reason = `${limit.name} makes ${count} requests take ${inSeconds(time)}; the kit gives a quota ${inSeconds(longest)}.`
  const moreKeysHelp = quota.per !== 'key' && limit.per !== quota.per && ['key', 'user'].includes(limit.per)
  if (moreKeysHelp) throw new Skip(`${reason} Needs more keys of the ${quota.per}, or shorter windows.`, 'key')
  throw new Skip(`${reason} Use a smaller quota or shorter windows.`, 'circumstance')
}

/** A quota that reset during the drain would seem too loose. */
export async function avoidReset(run: Run, { period }: Limit, drainTime: number): Promise<void> {
  const now = performance.now()
  const reset = run.client.clock.resetBetween(period, now, now + 1.5 * drainTime + TIME_TO_SPARE)
  if (reset !== undefined) await run.progress.wait(reset - now + 1000, 'the quota to reset')
}
