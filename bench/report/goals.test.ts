import { expect, test } from 'vitest'
import { percentile } from '../statistics.js'
import { chart } from './chart.js'
import { goalsOf, isReached } from './goals.js'
import { tables } from './tables.js'

const row = (title, rates, p99Ms) => ({
  title,
  rounds: rates.map((perSecond) => ({
    perSecond,
    p50Ms: 1,
    p99Ms,
    cpu: { server: 50, database: 10, generator: 20 },
    peakMegabytes: 120,
  })),
})

const results = {
  date: '2030-01-01',
  machine: { cpu: 'Some CPU', cores: 2, node: '20.19.0' },
  method: { connections: 32, seconds: 3, rounds: 3 },
  rows: { sdk1: row('SDK <1>', [2100, 2000, 100], 30), echo: row('Lintel', [5000, 9000, 5800], 6) },
}

const verdicts = (given) => goalsOf(given).map((goal) => [goal.title, goal.value, isReached(goal)])

test('goals compare medians, and those whose rows were not run are left out', () => {
  expect(verdicts(results)).toEqual([
    ['Echo, against the tuned SDK', 2.9, false],
    ["Echo's p99, against the tuned SDK's", 0.2, true],
    ['Peak memory on Postgres', 120, true],
  ])
})

test('another commit is compared row by row, and round trips have a table of their own', () => {
  const changed = ({ title, rounds }, figures) => ({ title, rounds: rounds.map((round) => ({ ...round, ...figures })) })
  const { echo } = results.rows
  const rows = {
    echo,
    'echo@before': changed(echo, { cpu: { database: 20 }, peakMegabytes: 100 }),
    'distant-read': changed(row('Owned read', [300], 4), { roundTrips: 2.01 }),
    'distant-paid': changed(row('Paid write', [100], 9), { roundTrips: 5 }),
  }
  const compared = { ...results, against: 'abc', rows, starts: { start: { title: 'Lintel', seconds: [1, 3, 2] } } }
  expect(verdicts(compared)).toEqual([
    ["Postgres's CPU for an echo, against abc", 0.5, true],
    ['Round trips in series, owned read', 2, true],
    ['Round trips in series, paid write', 5, false],
    ['Peak memory, against abc', 1.2, false],
    ['Peak memory on Postgres', 120, true],
  ])
  expect(tables(compared)).toMatch(/Owned read +\| +1\.00 \| +4\.00 \| +2\.0 \|.*Lintel \| +2\.00 \|/s)
})

test('an upstream call is held against the direct one, and an import against both of its commands', () => {
  const withMedians = (title, medians) => ({
    title,
    rounds: medians.map((p50Ms) => ({ ...row(title, [1], 5).rounds[0], p50Ms })),
  })
  const rows = { api: withMedians('Direct', [0.5, 0.25, 1]), upstream: withMedians('Behind', [2, 3, 2.25]) }
  const round = { import: { seconds: 25, peakMegabytes: 900 }, generate: { seconds: 40, peakMegabytes: 500 } }
  const run = { ...results, rows, importing: { operations: 1000, rounds: [round] } }
  expect(verdicts(run)).toEqual([
    ['Importing and generating 1,000 operations', 65, false],
    ['Peak memory of either command', 900, true],
    ['Added to an upstream call, at the median', 1.5, true],
  ])
  expect(tables(run)).toMatch(/\. Medians of.*Behind +\| +2\.25 \|.*lintel generate +\| +40\.0 \| +500 \|/s)
})

test('a soak that leaks is missed, and one that only settles is reached', () => {
  const growth = (sample) =>
    verdicts({
      rows: {},
      soak: { minutes: 10, megabytes: Array.from({ length: 600 }, (_, second) => sample(second)) },
    }).at(-1)
  expect(growth((second) => 100 + second / 30).slice(1)).toEqual([expect.closeTo(2), false])
  expect(growth((second) => Math.min(60 + second, 130)).slice(1)).toEqual([expect.closeTo(0), true])
})

test('a percentile is one of the values, in numeric order', () => {
  const values = Array.from({ length: 200 }, (_, index) => 200 - index)
  expect([percentile(values, 0.5), percentile(values, 0.99)]).toEqual([100, 198])
})

test('the tables and the chart show the median and the spread', () => {
  expect(tables(results)).toMatch(/Lintel +\| +5,800 \| 5,000 to 9,000 \|/)
  expect(tables(results)).toMatch(/2\.90x \| +at least 3x \| +missed/)
  expect(chart(results)).toContain('>5,800</text>')
  expect(chart(results)).toContain('>SDK &lt;1></text>')
})
