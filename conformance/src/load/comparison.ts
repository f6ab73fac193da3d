import { type CallFigures, type Comparison, type Counts, callsIn, type LoadFigures, rounded } from './figures.js'
import type { Baseline } from './options.js'

/** The share of the baseline's served rate that must be left. */
const LEAST_RATE = 0.7
/** A percentile may be `factor` times the baseline's and `plusMs` more. It is compared where both runs served enough. */
const LATENCY_TOLERANCES = {
  p50: { factor: 1.5, plusMs: 10, leastServed: 5 },
  p90: { factor: 2, plusMs: 25, leastServed: 50 },
  p99: { factor: 2, plusMs: 100, leastServed: 500 },
}
/** Percentage points, to which three standard errors are added. */
const MORE_REFUSALS = 5
const MORE_ERRORS = 1
/** A served rate that is this share of the baseline's has not fallen. */
const SAME_RATE = 0.9

export const SERVED_RATE = 'served rate'

export function compare(baseline: Baseline, { total, tools, settings }: LoadFigures): Comparison[] {
  const before = baseline.total
  const leastRate = rounded(before.servedRate * LEAST_RATE, 2)
  const rate = { baseline: before.servedRate, now: total.servedRate, bound: leastRate }
  const refusals = compareShares('refused', before, total, ({ refused }) => refused, MORE_REFUSALS)
  // Past a limit and without a rate, the faster a server refuses, the more it is asked.
  const isOnlyFaster = settings.rate === null && before.refused > 0 && rate.now >= rate.baseline * SAME_RATE
  const ofTools = tools.flatMap((tool) => {
    const earlier = baseline.tools.find(({ name }) => name === tool.name)
    return earlier && tools.length > 1 ? compareLatency('p50', earlier, tool, `p50 of ${tool.name}`) : []
  })
  return [
    { figure: SERVED_RATE, unit: '/s', ...rate, isWorse: rate.now < leastRate },
    ...(['p50', 'p90', 'p99'] as const).flatMap((percentile) => compareLatency(percentile, before, total)),
    ...ofTools,
    ...(isOnlyFaster ? [] : [refusals]),
    compareShares('errors and lost', before, total, ({ errors, lost }) => errors + lost, MORE_ERRORS),
  ]
}

function compareLatency(
  percentile: keyof typeof LATENCY_TOLERANCES,
  before: CallFigures,
  after: CallFigures,
  figure: string = percentile,
): Comparison[] {
  const { factor, plusMs, leastServed } = LATENCY_TOLERANCES[percentile]
  if (!before.servedLatency || !after.servedLatency || Math.min(before.served, after.served) < leastServed) return []
  const [baseline, now] = [before.servedLatency[percentile], after.servedLatency[percentile]]
  const bound = rounded(baseline * factor + plusMs)
  return [{ figure, unit: 'ms', baseline, now, bound, isWorse: now > bound }]
}

function compareShares(
  figure: string,
  before: Counts,
  after: Counts,
  countIn: (counts: Counts) => number,
  points: number,
): Comparison {
  const [callsBefore, callsAfter] = [Math.max(1, callsIn(before)), Math.max(1, callsIn(after))]
  const pooled = (countIn(before) + countIn(after)) / (callsBefore + callsAfter)
  const standardError = Math.sqrt(pooled * (1 - pooled) * (1 / callsBefore + 1 / callsAfter))
  const baseline = rounded((100 * countIn(before)) / callsBefore)
  const now = rounded((100 * countIn(after)) / callsAfter)
  const bound = Math.min(100, rounded(baseline + points + 300 * standardError))
  return { figure, unit: '%', baseline, now, bound, isWorse: now > bound }
}

/** Where limits refuse, what is served depends on how long the load lasts and on how many keys it has. */
export function whyUnlike(baseline: Baseline, { settings, total }: LoadFigures): string | undefined {
  const labels = { durationMs: '--duration', rampMs: '--ramp', keys: 'number of keys' } as const
  const differing = Object.entries(labels).filter(([name]) => {
    const setting = name as keyof typeof labels
    return baseline.settings[setting] !== settings[setting]
  })
  if (differing.length === 0 || baseline.total.refused + total.refused === 0) return undefined
  const what = differing.map(([, label]) => label).join(' and ')
  return `The baseline had another ${what}, and calls were refused, so the two runs cannot be compared.`
}
