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
  rows: { sdk1: row('SDK <1>', [2100, 2000, 100], 30), echo: row('Lintel', [7000, 9000, 7800], 6) },
}

const verdicts = (given) => goalsOf(given).map((goal) => [goal.title, goal.value, isReached(goal)])

test('goals compare medians, and those whose rows were not run are left out', () => {
  expect(verdicts(results)).toEqual([
    ['Echo, against the tuned SDK', 3.9, false],
    ["Echo's p99, against the tuned SDK's", 0.2, true],
    ['Peak memory on Postgres', 120, true],
  ])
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
  expect(tables(results)).toMatch(/Lintel +\| +7,800 \| 7,000 to 9,000 \|/)
  expect(tables(results)).toMatch(/3\.90x \| +at least 4x \| +missed/)
  expect(chart(results)).toContain('>7,800</text>')
  expect(chart(results)).toContain('>SDK &lt;1></text>')
})
