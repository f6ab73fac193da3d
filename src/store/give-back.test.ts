import { beforeAll, expect, test } from 'vitest'
import { useServer } from '../test-support/server.js'
import { serviceOf } from '../test-support/upstream.js'
import { giveBack } from './give-back.js'
import { takeReadings } from './readings.js'

const calls = { counts: 'calls', per: 'account', max: 10 }
const server = useServer(
  serviceOf(
    {
      limits: {
        sliding: { ...calls, window: '1m' },
        hourly: { ...calls, period: 'hour' },
        monthly: { ...calls, period: 'month' },
        bucket: { ...calls, window: '1h', algorithm: 'bucket' },
        spending: { counts: 'credits', per: 'account', max: 5, period: 'day' },
      },
      tools: {
        buy: { description: 'Buys.', kind: 'acting', paid: { price: 2 } },
        overrun: { description: 'Uses too much.', kind: 'acting', paid: { metered: true, exampleCost: 1 } },
      },
    },
    { tools: { buy: () => 'bought', overrun: (_input, { charge }) => charge(50) } },
  ),
)

const START = Date.UTC(2030, 0, 1, 10) * 1000
const SECOND = 1_000_000
const setClock = (moment) => server.sql`update clock set now = ${moment}`
beforeAll(() =>
  server.sql.unsafe(`
    create table clock as select ${START}::bigint as now;
    create or replace function lintel.clock() returns bigint language sql volatile return (select now from public.clock)`),
)

async function useOf({ account }) {
  const { limits } = await server.limits.show(account)
  return Object.fromEntries(limits.map(({ limit, used }) => [limit, used]))
}

test('a call that a limit on credits refuses uses no limit on calls, unless its handler ran', async () => {
  const caller = await server.caller({ credits: 100 })
  const codes = []
  for (let call = 0; call < 14; call++) codes.push((await caller.call('buy', { maxCredits: 2 })).code)
  expect(codes).toEqual([undefined, undefined, ...Array(12).fill('spending_limit')])
  expect(await useOf(caller)).toEqual({ sliding: 2, hourly: 2, monthly: 2, bucket: 2, spending: 4 })

  expect((await caller.call('overrun', { maxCredits: 50 })).code).toBe('spending_limit')
  expect(await useOf(caller)).toEqual({ sliding: 3, hourly: 3, monthly: 3, bucket: 3, spending: 4 })
})

test('what has aged out or flowed back is not given back from the use of later calls', async () => {
  const caller = await server.caller({ credits: 100 })
  const { database } = server.runtime
  const owner = caller.accountId
  const buckets = [
    { id: `${owner} sliding`, owner, windowMs: 60_000, period: null },
    { id: `${owner} hourly`, owner, windowMs: 3_600_000, period: 'fixed' },
    { id: `${owner} bucket`, owner, windowMs: 3_600_000, period: 'bucket', flow: { rate: 10, burst: 10 } },
  ]
  await caller.call('buy', { maxCredits: 2 })
  await setClock(START + 600 * SECOND)
  await caller.call('buy', { maxCredits: 2 })
  await giveBack(database, { buckets, moment: START })
  const readings = await takeReadings(
    database,
    buckets.map((bucket) => ({ bucket, capacity: 10 })),
  )
  expect(readings.map(({ used }) => used)).toEqual([1, 1, 1])
})
