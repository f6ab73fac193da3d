import { afterEach, expect, test, vi } from 'vitest'
import { useOwnService } from '../../test-support/own-service.js'

const DAY = { type: 'string', format: 'date' }
const TIME = { type: 'string', format: 'date-time' }
const listOf = (items) => ({ type: 'array', items })
const entry = (kind, at) => ({ type: 'object', required: ['kind'], properties: { kind: { const: kind }, at } })

let produce = null
const server = useOwnService({
  tools: {
    show: {
      kind: 'reading',
      output: {
        properties: {
          day: DAY,
          time: TIME,
          text: { type: 'string' },
          said: { type: 'string', 'x-untrusted': true },
          maybe: listOf({ type: ['string', 'null'], format: 'date' }),
          until: { anyOf: [TIME, { type: 'null' }] },
          rows: listOf({ type: 'object', properties: { due: DAY } }),
          byName: { type: 'object', additionalProperties: DAY },
          pair: { type: 'array', prefixItems: [DAY, TIME] },
          entries: listOf({ oneOf: [entry('day', DAY), entry('time', TIME)] }),
        },
      },
      handler: (_input, { sql }) => produce(sql),
    },
  },
})

afterEach(() => vi.unstubAllEnvs())

async function show(handler) {
  produce = handler
  return (await server.caller()).call('show')
}

test.each(['UTC', 'America/Los_Angeles', 'Pacific/Kiritimati'])('a date column gives the day in %s', async (zone) => {
  vi.stubEnv('TZ', zone)
  const { output, sentence } = await show(async (sql) => {
    const [{ day, maybe }] = await sql`
      select set_config('TimeZone', ${zone}, true), date '2030-01-31' as day, '{0044-03-15,NULL}'::date[] as maybe`
    const entries = ['day', 'time', 'day'].map((kind) => ({ kind, at: day }))
    return { day, time: day, text: day, maybe, rows: [{ due: day }], byName: { a: day }, pair: [day, day], entries }
  })
  const [day, time] = ['2030-01-31', '2030-01-31T00:00:00.000Z']
  expect(output).toEqual({
    day,
    time,
    text: time,
    maybe: ['0044-03-15', null],
    rows: [{ due: day }],
    byName: { a: day },
    pair: [day, time],
    entries: [
      { kind: 'day', at: day },
      { kind: 'time', at: time },
      { kind: 'day', at: day },
    ],
    _untrusted: [],
  })
  expect({ ...JSON.parse(sentence), _untrusted: [] }).toEqual(output)
})

test('a long list of days takes one pass', async () => {
  const { output } = await show(async (sql) => ({
    rows: await sql`select date '2000-01-01' + n as due from generate_series(1, 30000) n`,
  }))
  expect(output.rows.at(-1)).toEqual({ due: '2082-02-19' })
}, 10_000)

test('a time of day is not cut to a day in a zone that nobody chose', async () => {
  const { code } = await show(async (sql) => (await sql`select timestamptz '2030-01-31 23:30-05' as day`)[0])
  expect(code).toBe('internal')
  expect(server.logged.join()).toContain('cast it to date')
})

test('infinity is null under a format that allows null, and its name in plain text', async () => {
  const endless = (sql) => sql`select timestamptz 'infinity' as at, '{-infinity}'::date[] as days`
  const { output } = await show(async (sql) => {
    const [{ at, days }] = await endless(sql)
    return { text: at, until: at, maybe: days }
  })
  expect(output).toMatchObject({ text: 'infinity', until: null, maybe: [null] })
  expect((await show(async (sql) => ({ time: (await endless(sql))[0].at }))).code).toBe('internal')
})
