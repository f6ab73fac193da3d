import { expect, test } from 'vitest'
import { readPackaged } from '../package-info.js'
import { COUNTINGS, PERIODS, sinceReset, untilReset } from './limit.js'

const HOUR = 3_600_000

test('the tables know every kind of limit that a contract may declare', () => {
  const { limit, period } = readPackaged('schema/contract.schema.json').$defs
  expect([Object.keys(COUNTINGS), Object.keys(PERIODS)]).toEqual([limit.properties.counts.enum, period.enum])
})

test.each([
  ['minute', '2028-02-29T05:00:00Z', 0, 1 / 60],
  ['hour', '2028-02-29T05:15:00Z', 0.25, 0.75],
  ['day', '2028-02-29T05:00:00Z', 5, 19],
  ['month', '2028-02-29T05:00:00Z', 28 * 24 + 5, 19],
  ['month', '2027-12-01T00:00:00Z', 0, 31 * 24],
])('the %s of %s began %d hours before, and ends %d after', (period, time, since, until) => {
  const now = new Date(time)
  expect([sinceReset(period, now) / HOUR, untilReset(period, now) / HOUR]).toEqual([since, until])
})
