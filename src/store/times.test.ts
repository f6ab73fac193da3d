import fc from 'fast-check'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { fenceValues } from '../runtime/untrusted.js'
import { asAdministrator, POSTGRES } from '../test-support/database.js'
import { useOwnService } from '../test-support/own-service.js'
import { succeeding } from '../test-support/server.js'
import { openPostgres } from './database.js'

const TIME = { type: 'string', format: 'date-time' }
const EXACT = '2030-01-31T12:00:00.123456Z'

const server = useOwnService({
  migration: `
    create domain moment as timestamptz;
    create table events (account_id uuid not null, n int not null, at timestamptz not null);
    select lintel.own('events');`,
  tools: {
    fill: {
      kind: 'acting',
      async handler(_input, { sql }) {
        await sql`insert into events (n, at) select n, now() + n * interval '7 microseconds' from generate_series(1, 50) n`
        return 'Done.'
      },
    },
    page: {
      kind: 'reading',
      input: { properties: { after: { ...TIME, default: '2000-01-01T00:00:00Z' } } },
      output: { properties: { rows: { type: 'array', items: { properties: { n: { type: 'integer' }, at: TIME } } } } },
      handler: async ({ after }, { sql }) => ({
        rows: await sql`select n, at from events where at > ${after} order by at limit 10`,
      }),
    },
    stamp: {
      kind: 'acting',
      paid: { exampleCost: 1 },
      output: { properties: { at: TIME } },
      handler: {
        cost: () => 1,
        commit: async (_input, { sql }) =>
          (await sql`select date_trunc('milliseconds', now()) + interval '7 microseconds' as at`)[0],
      },
    },
  },
})

afterEach(() => vi.unstubAllEnvs())

const read = async (text) => (await server.sql`select ${text}::text::timestamptz as at`)[0].at

function inZone(zone, work) {
  vi.stubEnv('TZ', zone)
  return server.sql.begin(async (sql) => {
    await sql`select set_config('TimeZone', ${zone}, true)`
    await work(sql)
  })
}

test('50 rows made in one statement are each listed once, paged by a timestamp from the output', async () => {
  const call = succeeding(await server.caller())
  await call('fill')
  const listed = []
  for (let pages = 0; pages < 6; pages++) listed.push(...(await call('page', { after: listed.at(-1)?.at })).rows)
  expect(listed.map(({ n }) => n)).toEqual(Array.from({ length: 50 }, (_, index) => index + 1))
})

test('a replay has the same microseconds', async () => {
  const call = succeeding(await server.caller({ credits: 5 }))
  const first = await call('stamp', { maxCredits: 1, idempotencyKey: 'a' })
  expect(first.at).toMatch(/\.\d{3}007Z$/)
  expect(await call('stamp', { maxCredits: 1, idempotencyKey: 'a' })).toEqual(first)
})

describe.each(['UTC', 'Europe/Amsterdam', 'America/St_Johns', 'Pacific/Kiritimati'])('in %s', (zone) => {
  test.each([
    ['2030-01-31 12:00:00.123456', EXACT],
    ['2030-01-31 12:00:00.1234', '2030-01-31T12:00:00.123400Z'],
    ['2030-01-31 12:00:00.12', '2030-01-31T12:00:00.120Z'],
    ['2030-03-31 02:30:00', '2030-03-31T02:30:00.000Z'],
    ['1969-12-31 23:59:59.999999', '1969-12-31T23:59:59.999999Z'],
    ['1880-06-01 00:00:00.000001', '1880-06-01T00:00:00.000001Z'],
    ['0044-02-29 00:00:00.000001', '0044-02-29T00:00:00.000001Z'],
    ['0001-02-29 00:00:00.000001 BC', '0000-02-29T00:00:00.000001Z'],
    ['0044-03-15 00:00:00.000001 BC', '-000043-03-15T00:00:00.000001Z'],
    ['12000-01-01 00:00:00.000001', '+012000-01-01T00:00:00.000001Z'],
    ['infinity', 'infinity'],
    ['-infinity', '-infinity'],
  ])('%s is read as %s, and is itself again as a parameter', (literal, iso) =>
    inZone(zone, async (sql) => {
      const [row] = await sql`
        select plain, zoned, zoned::moment as domain, array[zoned] as list, array[zoned::moment] as domains
        from (select ${literal}::text::timestamp as plain) a, lateral (select plain at time zone 'UTC' as zoned) b`
      const dates = Object.values(row).flat()
      expect(dates.map((date) => date instanceof Date && date.toJSON())).toEqual(Array(5).fill(iso))
      for (const value of [row.zoned, iso]) {
        const [same] = await sql`
          select
            ${value} = plain as plain, ${value} = zoned as zoned, ${value}::moment = zoned as domain,
            zoned = any(${[value]}) as list, zoned = any(${[value]}::moment[]) as domains
          from (select ${literal}::text::timestamp as plain) a, lateral (select plain at time zone 'UTC' as zoned) b`
        expect(same).toEqual({ plain: true, zoned: true, domain: true, list: true, domains: true })
      }
    }),
  )

  test('any time is read as Postgres counts it', () =>
    inZone(zone, async (sql) => {
      const counts = fc.sample(fc.bigInt(-(2n ** 52n), 2n ** 52n), { seed: 20_261_229, numRuns: 300 })
      const rows = await sql`
        select timestamptz 'epoch' + (count || ' microseconds')::interval as at from unnest(${counts}::bigint[]) count`
      const countOf = ({ at }) => BigInt(at.getTime()) * 1000n + BigInt(at.toISOString().slice(23, -1))
      expect(rows.map(countOf)).toEqual(counts)
    }))

  test('an offset counts, for a column without a zone too', () =>
    inZone(zone, async (sql) => {
      for (const text of ['2030-01-31T14:00:00.123456+02:00', '2030-01-30T13:00:00.123456-23:00']) {
        const [row] = await sql`select ${text}::timestamp as plain, ${text}::timestamptz as zoned`
        expect([row.plain.toJSON(), row.zoned.toJSON()]).toEqual([EXACT, EXACT])
      }
    }))

  test('a day is that day, as a Date and as a string', () =>
    inZone(zone, async (sql) => {
      const [{ day }] = await sql`select date '2030-01-31' as day`
      expect(day).toEqual(new Date('2030-01-31T00:00:00Z'))
      const [row] = await sql`select array[${day}::date, ${'2030-01-31'}::date]::text || ${[day]}::date[]::text as days`
      expect(row.days).toBe('{2030-01-31,2030-01-31}{2030-01-31}')
    }))
})

test('a day that does not exist is still refused', async () => {
  await expect(server.sql`select ${'2030-02-30T00:00:00+02:00'}::timestamptz`).rejects.toMatchObject({ code: '22008' })
})

test('microseconds survive inside a jsonb parameter', async () => {
  const [row] = await server.sql`select ${{ at: [await read(EXACT)] }}::jsonb #>> '{at,0}' as text`
  expect(row.text).toBe(EXACT)
})

test('a Date that is changed says its new time', async () => {
  const [moved, cut, ended] = [await read(EXACT), await read('2030-01-31T12:00:00.000456Z'), await read('infinity')]
  expect(ended > new Date('9999-01-01')).toBe(true)
  moved.setUTCDate(1)
  cut.setMilliseconds(0)
  ended.setTime(0)
  const [{ times }] = await server.sql`select ${[moved, cut, ended]}::timestamptz[] as times`
  expect(times.map((time) => time.toJSON())).toEqual([
    '2030-01-01T12:00:00.123Z',
    '2030-01-31T12:00:00.000Z',
    '1970-01-01T00:00:00.000Z',
  ])
})

test("Lintel's own results and sentences stay at milliseconds", async () => {
  const at = await read(EXACT)
  const { account, keyId } = await server.caller({ credits: 1, trialEndsAt: at, expiresAt: at })
  const results = [
    await server.accounts.get(account),
    await server.accounts.link(account),
    await server.keys.revoke(keyId),
    await server.credits.history(account),
    await server.audit.list(account),
  ].flat()
  const times = results.flatMap(Object.values).filter((value) => /^\d{4}-\d\d-\d\dT/.test(value))
  expect(times.map((time) => time.length)).toEqual(Array(9).fill(24))
  const [stored] = await server.sql`select trial_ends_at from lintel.accounts where name = ${account}`
  expect(stored.trial_ends_at.toJSON()).toBe('2030-01-31T12:00:00.123Z')
  expect(fenceValues({ at })).toEqual({ at: '2030-01-31T12:00:00.123Z' })
})

test.runIf(POSTGRES)("a database's own DateStyle changes nothing", async ({ onTestFinished }) => {
  const { databaseUrl } = server.database.settings
  await asAdministrator(`alter database ${new URL(databaseUrl).pathname.slice(1)} set DateStyle = 'SQL, DMY'`)
  const { sql, close } = await openPostgres(databaseUrl, 5000)
  onTestFinished(close)
  expect((await sql`select ${EXACT}::timestamptz as at`)[0].at.toJSON()).toBe(EXACT)
})
