// Each service of the limits project states one product's limits. These are served, and CI runs the kit on them too.
import { describe, expect, test } from 'vitest'
import { POSTGRES } from '../../test-support/database.js'
import bursts from '../../test-support/limits-project/src/services/bursts/index.js'
import capped from '../../test-support/limits-project/src/services/capped/index.js'
import dailyPlans from '../../test-support/limits-project/src/services/daily-plans/index.js'
import fixedMinute from '../../test-support/limits-project/src/services/fixed-minute/index.js'
import noAccess from '../../test-support/limits-project/src/services/no-access/index.js'
import recorded from '../../test-support/limits-project/src/services/recorded/index.js'
import { startServer, useServer } from '../../test-support/server.js'
import { rpc, toolCall } from '../../test-support/wire.js'

const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)))
const search = (caller) => caller.call('search', { query: 'hello' })
const passed = (replies) => replies.filter(({ code }) => code === undefined)
const refused = (replies) => replies.filter(({ code }) => code !== undefined)
const headersOf = ({ headers }) => [headers['ratelimit-policy'], headers.ratelimit]

/** Stops the clock that limits read. */
const setClock = ({ sql }, time) =>
  sql.unsafe(
    `create or replace function lintel.clock() returns bigint language sql volatile return ${Date.parse(time) * 1000}`,
  )

/** The caller, and on Postgres the same key at a second instance. */
async function overInstances(service, server, caller, act) {
  const second = POSTGRES ? await startServer(service, { database: server.database }) : undefined
  const callers = [caller, second?.wire(caller.token) ?? caller]
  return act((index) => callers[index % 2]).finally(() => second?.close())
}

describe('50 calls for each user in a fixed minute', () => {
  const server = useServer(fixedMinute)

  test('are exact, count down in the headers, and all come back with the next minute', async () => {
    const ann = await server.caller({ user: 'ann' })
    await setClock(server, '2030-01-01T10:00:40Z')
    const replies = await overInstances(fixedMinute, server, ann, (at) => times(60, (index) => search(at(index))))
    const countdown = await times(50, (left) => `"calls";r=${left};t=20`)
    expect(
      passed(replies)
        .map(({ headers }) => headers.ratelimit)
        .sort(),
    ).toEqual(countdown.sort())
    const [refusal] = refused(replies)
    expect(refusal).toMatchObject({ status: 429, code: 'rate_limited', headers: { 'retry-after': '20' } })
    expect(headersOf(refusal)).toEqual(['"calls";q=50;w=60', '"calls";r=0;t=20'])

    expect((await search(await server.key(ann.account, { user: 'ann' }))).status).toBe(429)
    expect((await search(await server.key(ann.account, { user: 'bob' }))).status).toBe(200)
    await setClock(server, '2030-01-01T10:01:00Z')
    expect((await search(ann)).headers.ratelimit).toBe('"calls";r=49;t=60')
  })

  test('are told in every answer but a 401', async () => {
    const caller = await server.caller()
    await setClock(server, '2030-01-01T11:00:00Z')
    const notification = { jsonrpc: '2.0', method: 'notifications/initialized' }
    for (const body of [rpc('tools/list'), rpc('nothing'), toolCall('nothing'), notification, '{'])
      expect(headersOf(await caller.post(body))).toEqual(['"calls";q=50;w=60', '"calls";r=50;t=60'])

    await server.keys.revoke(caller.keyId)
    for (const stranger of [caller, server.wire('wrong'), server.wire(undefined)]) {
      const reply = await stranger.ping()
      expect([reply.status, ...headersOf(reply)]).toEqual([401, undefined, undefined])
    }
  })
})

describe('calls in a day by plan', () => {
  const server = useServer(dailyPlans)
  const upgradeUrl = 'https://example.com/pricing?from=mcp'

  test('end with a link to upgrade, and an upgrade opens them', async () => {
    const caller = await server.caller()
    await setClock(server, '2030-01-01T23:00:00Z')
    const replies = await overInstances(dailyPlans, server, caller, (at) => times(105, (index) => search(at(index))))
    expect(passed(replies)).toHaveLength(100)
    const [{ result, sentence, headers }] = refused(replies)
    expect(result._meta['lintel/error']).toEqual({
      code: 'quota_exceeded',
      retryAfter: 3600,
      limit: 'daily',
      upgradeUrl,
    })
    expect(sentence).toMatch(/100 calls per day .* 2030-01-02T00:00:00Z.* https:\/\/example\.com\/pricing\?from=mcp$/)
    expect(headers.ratelimit).toBeUndefined()
    await server.accounts.update(caller.account, { plan: 'pro' })
    expect((await search(caller)).code).toBeUndefined()
  })

  test("have no link under an account's own terms, which no plan changes", async () => {
    const caller = await server.caller()
    await server.limits.set(caller.account, 'daily', 1)
    const [{ text }] = refused(await times(2, () => search(caller)))
    expect([text.includes('1 call per day'), text.includes('example.com')]).toEqual([true, false])
  })

  test('have no link where no plan has more', async () => {
    const caller = await server.caller({ plan: 'scale' })
    await search(caller)
    await server.sql`update lintel.uses set totals = '{0,100000}' where id = ${`${caller.accountId} daily`}`
    const { code, text } = await search(caller)
    expect([code, text.includes('example.com')]).toEqual(['quota_exceeded', false])
  })
})

describe('no access, 30 a minute, or no limit', () => {
  const server = useServer(noAccess)

  test('the free plan can connect, and is told that waiting will not help', async () => {
    const caller = await server.caller()
    expect((await caller.post(rpc('tools/list'))).json.result.tools).toHaveLength(1)
    const reply = await search(caller)
    expect(reply).toMatchObject({ code: 'not_in_plan', retryAfter: undefined })
    expect(headersOf(reply)).toEqual(['"calls";q=0;w=60', '"calls";r=0'])
    await server.accounts.update(caller.account, { plan: 'team' })
    expect(passed(await times(35, () => search(caller)))).toHaveLength(30)
  })

  test('the last plan is never refused, and has no headers', async () => {
    const caller = await server.caller({ plan: 'enterprise' })
    const replies = await times(35, () => search(caller))
    expect([refused(replies), headersOf(replies[0])]).toEqual([[], [undefined, undefined]])
  })
})

describe('10 requests a second with bursts of 20', () => {
  const server = useServer(bursts)

  test('admit the burst, then one for each tenth of a second, and never save up more than the burst', async () => {
    const caller = await server.caller()
    await overInstances(bursts, server, caller, async (at) => {
      for (const [seconds, room] of [
        ['00.000', 20],
        ['00.099', 0],
        ['00.100', 1],
        ['00.650', 5],
        ['00.700', 1],
        ['59.000', 20],
      ]) {
        await setClock(server, `2030-01-01T10:00:${seconds}Z`)
        expect(passed(await times(room + 4, (index) => search(at(index)))), seconds).toHaveLength(room)
      }
    })
    const refusal = await search(caller)
    expect(refusal).toMatchObject({ status: 429, retryAfter: 1 })
    expect(refusal.sentence).toMatch(/10 requests per second .* 20\.$/)
    expect(headersOf(refusal)).toEqual(['"requests";q=10;w=1;lintel-burst=20', '"requests";r=0;t=1'])
  })

  test('count a batch once', async () => {
    const { headers } = await (await server.caller()).post([rpc('ping', {}, 1), rpc('ping', {}, 2)])
    expect(headers.ratelimit).toBe('"requests";r=19;t=1')
  })
})

describe("a quota that is only recorded, a ceiling on an hour's spending, and 5 keys", () => {
  const server = useServer(recorded)

  test('the quota refuses nothing, and the operator sees who passed it', async () => {
    const caller = await server.caller()
    const replies = await overInstances(recorded, server, caller, (at) => times(45, (index) => search(at(index))))
    expect(refused(replies)).toEqual([])
    const { limits } = await server.limits.show(caller.account)
    expect(limits.find(({ limit }) => limit === 'monthly')).toMatchObject({ max: 40, used: 45 })
    const activity = await server.activity.list({ account: caller.account })
    expect(activity.filter(({ limit }) => limit === 'monthly')).toMatchObject([{ outcome: 'over_limit', count: 5 }])
  })

  test('spending stops at the ceiling, and goes on an hour later', async () => {
    const caller = await server.caller({ credits: 1000 })
    const report = (one) => one.call('report', { maxCredits: 3 })
    await setClock(server, '2030-01-01T10:00:00Z')
    const replies = await overInstances(recorded, server, caller, (at) => times(24, (index) => report(at(index))))
    expect(passed(replies)).toHaveLength(20)
    expect(await report(caller)).toMatchObject({ code: 'spending_limit', retryAfter: 3600 })
    expect((await caller.call('get_credits')).output.balance).toBe(940)
    await setClock(server, '2030-01-01T11:00:00Z')
    expect((await report(caller)).code).toBeUndefined()
  })

  test('the sixth key is refused on the first plan only', async () => {
    const { account } = await server.caller()
    const made = await Promise.allSettled(Array.from({ length: 6 }, () => server.key(account)))
    expect(made.flatMap(({ reason }) => reason?.code ?? [])).toEqual(['too_many_keys', 'too_many_keys'])
    await server.accounts.update(account, { plan: 'business' })
    expect(await server.key(account)).toHaveProperty('token')
  })
})

describe('a monthly spending cap, and 2 exports at once', () => {
  const server = useServer(capped)
  const exportRows = (caller, rows) => caller.call('export', { rows, maxCredits: rows })

  test('the last export gets what the cap leaves, and the next month has a new cap and allowance', async () => {
    await setClock(server, '2030-01-31T23:00:00Z')
    const caller = await server.caller({ plan: 'pro' })
    const charges = []
    for (const rows of [300, 300]) charges.push((await exportRows(caller, rows)).result._meta['lintel/charge'].credits)
    expect(charges).toEqual([300, 200])
    expect(await exportRows(caller, 1)).toMatchObject({ code: 'spending_limit', retryAfter: 3600 })
    await setClock(server, '2030-02-01T00:00:00Z')
    expect((await exportRows(caller, 10)).code).toBeUndefined()
    expect((await caller.call('get_credits')).output.balance).toBe(4990)
    expect((await server.credits.verify()).problems).toEqual([])
  })

  test('of five exports in one trip, two run and three cost nothing', async () => {
    const caller = await server.caller()
    const replies = await times(5, () => exportRows(caller, 7))
    expect(refused(replies).map(({ code }) => code)).toEqual(Array(3).fill('too_many_running'))
    expect((await caller.call('get_credits')).output.balance).toBe(86)
  })
})
