import { expect, test } from 'vitest'
import { readPackaged } from '../package-info.js'
import { COUNTINGS, PERIODS, sinceReset, untilReset } from './limit.js'

const HOUR = 3_600_000

test('the tables know every kind of limit that a contract may declare', () => {
  const { counts, period } = readPackaged('schema/contract.schema.json').$defs.limit.properties
  expect([Object.keys(COUNTINGS), Object.keys(PERIODS)]).toEqual([counts.enum, period.enum])
})

test.each([
  ['day', '2028-02-29T05:00:00Z', 5, 19],
  ['month', '2028-02-29T05:00:00Z', 28 * 24 + 5, 19],
  ['month', '2027-12-01T00:00:00Z', 0, 31 * 24],
])('the %s of %s began %i hours before, and ends %i after', (period, time, since, until) => {
  const now = new Date(time)
  expect([sinceReset(period, now) / HOUR, untilReset(period, now) / HOUR]).toEqual([since, until])
})
