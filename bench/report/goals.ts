import { before, type Results, type Round } from '../results.js'
import { median, slope } from '../statistics.js'

export interface Goal {
  title: string
  /** NaN when the run left out a row that it needs. */
  value: number
  unit: string
  bound: 'at least' | 'below' | 'at most'
  target: number
}

/** The heap and the caches fill during a soak's first part. */
const SOAK_SETTLING_SHARE = 0.3
/** The rows that one server on the small database answers. */
const SMALL_ROWS = ['echo', 'read', 'paid', 'dead-keys', 'over-limit']

export function isReached({ value, bound, target }: Goal): boolean {
  const holds = {
    'at least': value >= target,
    below: value < target,
    'at most': value <= target,
  }
  return holds[bound]
}

/** The goals that this run can speak to. */
export function goalsOf({ against, rows, generation, importing, soak }: Results): Goal[] {
  const typical = (row: string, figure: (round: Round) => number): number => median(rows[row]?.rounds.map(figure) ?? [])
  const rate = (row: string): number => typical(row, ({ perSecond }) => perSecond)
  const p99 = (row: string): number => typical(row, ({ p99Ms }) => p99Ms)
  // To a tenth, since housekeeping adds a few trips of its own to a round.
  const trips = (row: string): number => Math.round(typical(row, ({ roundTrips }) => roundTrips as number) * 10) / 10
  // Round by round, since the two sides of one round ran next to each other, and a machine's speed drifts.
  const change = (row: string, figure: (round: Round) => number): number =>
    median(rows[before(row)]?.rounds.map((old, index) => figure(rows[row]?.rounds[index] as Round) / figure(old)) ?? [])
  const cpuChange = (row: string): number => change(row, ({ cpu }) => cpu.database)
  const rateChange = (row: string): number => change(row, ({ perSecond }) => perSecond)
  const addedByLintel = median(
    rows.upstream?.rounds.map(({ p50Ms }, index) => p50Ms - (rows.api?.rounds[index]?.p50Ms ?? Number.NaN)) ?? [],
  )
  const imports = importing?.rounds.map((round) => [round.import, round.generate] as const) ?? []
  const importTitle = `Importing and generating ${importing?.operations.toLocaleString('en-US')} operations`
  const peak = (names: string[]): number =>
    Math.max(...names.flatMap((row) => rows[row]?.rounds.map(({ peakMegabytes }) => peakMegabytes) ?? []))
  const goal = (title: string, value: number, bound: Goal['bound'], target: number, unit = 'x'): Goal => ({
    title,
    value,
    unit,
    bound,
    target,
  })
  const settled = soak?.megabytes.slice(soak.megabytes.length * SOAK_SETTLING_SHARE) ?? []
  const { 50: fifty = Number.NaN, 500: fiveHundred = Number.NaN } = generation?.seconds ?? {}

  return [
    goal('Echo, against the tuned SDK', rate('echo') / rate('sdk1'), 'at least', 3),
    goal('Echo, against mcp-lite', rate('echo') / rate('mcp-lite'), 'at least', 1.6),
    goal('Echo, against bare h3', rate('echo') / rate('h3'), 'at least', 0.75),
    goal(`Postgres's CPU for an echo, against ${against}`, cpuChange('echo'), 'at most', 0.6),
    goal(`The same with a key-exchanges limit`, cpuChange('exchanges'), 'at most', 0.6),
    goal('Round trips in series, owned read', trips('distant-read'), 'at most', 2, ''),
    goal('Round trips in series, acting call', trips('distant-acting'), 'at most', 3, ''),
    goal('Round trips in series, paid write', trips('distant-paid'), 'at most', 4, ''),
    goal(`Calls over a limit refused, against ${against}`, rateChange('over-limit'), 'at least', 1),
    goal(`100,000 active keys, against ${against}`, rateChange('all-keys-echo'), 'at least', 1),
    goal(
      `Peak memory, against ${against}`,
      peak(SMALL_ROWS) / peak(SMALL_ROWS.map(before)) || Number.NaN,
      'at most',
      1,
    ),
    goal("Echo's p99, against the tuned SDK's", p99('echo') / p99('sdk1'), 'below', 1),
    goal("One owned row, against the tuned SDK's echo", rate('read') / rate('sdk1'), 'at least', 1.5),
    goal("A paid call, against the tuned SDK's echo", rate('paid') / rate('sdk1'), 'at least', 0.5),
    goal('Dead keys refused, against calls served', rate('dead-keys') / rate('echo'), 'at least', 1),
    goal('Large database against small, echo', rate('large-echo') / rate('echo'), 'at least', 0.8),
    goal('Large database against small, paid', rate('large-paid') / rate('paid'), 'at least', 0.8),
    goal('100,000 active keys against small, paid', rate('all-keys-paid') / rate('paid'), 'at least', 0.8),
    goal('Generating 500 tools', fiveHundred, 'below', 10, ' s'),
    goal('Generating 500 tools, against 50', fiveHundred / fifty, 'at most', 10),
    goal(importTitle, median(imports.map(([first, second]) => first.seconds + second.seconds)), 'at most', 60, ' s'),
    goal(
      'Peak memory of either command',
      Math.max(...imports.flat().map((step) => step.peakMegabytes)),
      'at most',
      1000,
      ' MB',
    ),
    goal('Added to an upstream call, at the median', addedByLintel, 'below', 2, ' ms'),
    goal('Peak memory on Postgres', Math.max(peak(SMALL_ROWS), ...(soak?.megabytes ?? [])), 'below', 150, ' MB'),
    goal(`Growth of memory in a soak of ${soak?.minutes} minutes`, slope(settled) * 60, 'below', 1, ' MB a minute'),
  ].filter(({ value }) => Number.isFinite(value))
}
