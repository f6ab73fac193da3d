import type { Importing, Results, Round } from '../results.js'
import { median } from '../statistics.js'
import { goalsOf, isReached } from './goals.js'

export const whole = (value: number): string => Math.round(value).toLocaleString('en-US')

/** Markdown, padded so that it reads as well in a terminal. Every column but the first holds figures. */
function table(headings: string[], lines: string[][]): string {
  if (lines.length === 0) return ''
  const widths = headings.map((heading, column) =>
    Math.max(heading.length, ...lines.map((line) => line[column]?.length ?? 0)),
  )
  const rule = widths.map((width, column) => (column ? ':'.padStart(width, '-') : '-'.repeat(width)))
  const pad = (cell: string, column: number): string => cell[column ? 'padStart' : 'padEnd'](widths[column] as number)
  return [headings, rule, ...lines].map((cells) => `| ${cells.map(pad).join(' | ')} |`).join('\n')
}

function lineOf({ title, rounds }: Results['rows'][string]): string[] {
  const typical = (figure: (round: Round) => number): number => median(rounds.map(figure))
  const rates = rounds.map(({ perSecond }) => perSecond)
  return [
    title,
    whole(median(rates)),
    `${whole(Math.min(...rates))} to ${whole(Math.max(...rates))}`,
    typical(({ p50Ms }) => p50Ms).toFixed(1),
    typical(({ p99Ms }) => p99Ms).toFixed(1),
    ...(['server', 'database', 'generator'] as const).map((part) => whole(typical(({ cpu }) => cpu[part]))),
    whole(Math.max(...rounds.map(({ peakMegabytes }) => peakMegabytes))),
  ]
}

function distantLineOf({ title, rounds }: Results['rows'][string]): string[] {
  const typical = (figure: (round: Round) => number): number => median(rounds.map(figure))
  return [
    title,
    typical(({ p50Ms }) => p50Ms).toFixed(2),
    typical(({ p99Ms }) => p99Ms).toFixed(2),
    typical(({ roundTrips }) => roundTrips as number).toFixed(1),
  ]
}

const isDistant = ({ rounds }: Results['rows'][string]): boolean => rounds[0]?.roundTrips !== undefined

/** The rows of one connection to a small API, which have a table of their own. */
const API_ROWS = ['api', 'upstream']

function apiLineOf({ title, rounds }: Results['rows'][string]): string[] {
  const typical = (figure: (round: Round) => number): number => median(rounds.map(figure))
  return [
    title,
    typical(({ p50Ms }) => p50Ms).toFixed(2),
    typical(({ p99Ms }) => p99Ms).toFixed(2),
    ...(['server', 'database'] as const).map((part) => whole(typical(({ cpu }) => cpu[part]))),
  ]
}

function importingTable({ operations, rounds }: Importing): string {
  return table(
    [`An OpenAPI file of ${whole(operations)} operations`, 'Seconds', 'Peak MB'],
    (['import', 'generate'] as const).map((command) => [
      `lintel ${command}`,
      median(rounds.map((round) => round[command].seconds)).toFixed(1),
      whole(Math.max(...rounds.map((round) => round[command].peakMegabytes))),
    ]),
  )
}

function conditions({ date, machine, method }: Results, isCrowded: boolean): string {
  const software = `Node ${machine.node}${machine.postgres ? `, Postgres ${machine.postgres}` : ''}`
  return (
    `Measured on ${date}: ${machine.cores} cores of ${machine.cpu}, ${software}. ` +
    `${isCrowded ? `${method.connections} connections; medians` : 'Medians'} of ${method.rounds} rounds of ${method.seconds} s.`
  )
}

export function tables(results: Results): string {
  const rows = table(
    ['Row', 'Requests/s', 'Spread', 'p50 ms', 'p99 ms', 'Server µs', 'Postgres µs', 'Generator µs', 'Peak MB'],
    Object.entries(results.rows)
      .filter(([name, row]) => !isDistant(row) && !API_ROWS.includes(name))
      .map(([, row]) => lineOf(row)),
  )
  const api = table(
    ['One connection, to a small API', 'p50 ms', 'p99 ms', 'Server µs', 'Postgres µs'],
    API_ROWS.flatMap((name) => results.rows[name] ?? []).map(apiLineOf),
  )
  const distant = table(
    ['One connection, 1 ms from the database', 'p50 ms', 'p99 ms', 'Round trips in series'],
    Object.values(results.rows).filter(isDistant).map(distantLineOf),
  )
  const starts = table(
    ['Server', 'Seconds from start to first answer'],
    Object.values(results.starts ?? {}).map(({ title, seconds }) => [title, median(seconds).toFixed(2)]),
  )
  const generation = table(
    ['Tools', 'Seconds to generate'],
    Object.entries(results.generation?.seconds ?? {}).map(([tools, seconds]) => [tools, seconds.toFixed(2)]),
  )
  const goals = table(
    ['Goal', 'Measured', 'Wanted', 'Verdict'],
    goalsOf(results).map((goal) => [
      goal.title,
      `${goal.value.toFixed(goal.value < 100 ? 2 : 0)}${goal.unit}`,
      `${goal.bound} ${goal.target}${goal.unit}`,
      isReached(goal) ? 'reached' : 'missed',
    ]),
  )
  const importing = results.importing && importingTable(results.importing)
  return [conditions(results, rows !== ''), rows, distant, api, starts, generation, importing, goals]
    .filter(Boolean)
    .join('\n\n')
}
