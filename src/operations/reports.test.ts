import { randomUUID } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { Usage } from '../store/usage.js'
import { createMigratedDatabase } from '../test-support/migrated.js'
import { notes, useNotesServer } from '../test-support/notes.js'
import { startServer } from '../test-support/server.js'
import { toolCall } from '../test-support/wire.js'
import { connect } from './connect.js'

const server = useNotesServer()

const usageOf = async ({ account }, filter, lintel = server) =>
  (await lintel.usage.list({ account, ...filter })).map(({ tool, calls, credits }) => [tool, calls, credits])
const chargeAt = ({ accountId }, at, credits) => server.sql`
  insert into lintel.ledger (account_id, at, kind, amount, tool) values (${accountId}, ${at}, 'call', ${-credits}, 'buy_note')`

async function inPages(group, filter) {
  const rows = []
  for (;;) {
    const page = await group.list({ ...filter, limit: 2, after: rows.at(-1)?.cursor })
    rows.push(...page)
    if (page.length < 2) return rows
  }
}

describe('usage', () => {
  test('has the calls that succeeded, without replays, and what the ledger has for them', async () => {
    const caller = await server.caller({ credits: 20, externalId: 'org_1' })
    const once = { price: 3, maxCredits: 3, idempotencyKey: 'once' }
    const inputs = [
      once,
      once,
      { price: 5, charge: 2, maxCredits: 5 },
      { price: 0, maxCredits: 1 },
      { price: 99, maxCredits: 99 },
    ]
    await caller.post([...inputs.map((input, id) => toolCall('buy_note', input, id)), toolCall('echo', {}, 9)])
    await caller.call('inspect', { script: ['throw'] })
    await server.credits.spend(caller.account, 1)
    await server.sql`delete from lintel.keys where id = ${caller.keyId}`
    const common = { account: caller.account, accountId: caller.accountId, externalId: 'org_1' }
    expect(await server.usage.list({ account: caller.account })).toMatchObject([
      { ...common, tool: 'buy_note', day: expect.stringMatching(/^\d{4}-\d\d-\d\d$/), calls: 3, credits: 5 },
      { ...common, tool: 'echo', calls: 1, credits: 0 },
    ])
  })

  test('is the same before and after the ledger is summed, and ranges that meet share no day', async () => {
    const caller = await server.caller({ credits: 100 })
    await chargeAt(caller, '2020-01-31T00:00:00Z', 1)
    await chargeAt(caller, '2020-01-31T23:59:59.999Z', 2)
    await chargeAt(caller, '2020-02-01T00:00:00Z', 4)
    await chargeAt(caller, '2999-01-01T00:00:00Z', 8)
    const credits = async (filter) => (await usageOf(caller, filter)).map((row) => row[2])
    expect(await credits()).toEqual([3, 4, 8])
    const summed =
      await server.sql`select credits::integer from lintel.daily_usage where account_id = ${caller.accountId} order by day`
    expect(summed.map((row) => row.credits)).toEqual([3, 4])

    expect(await credits({ since: '2020-01-31', until: '2020-01-31' })).toEqual([3])
    expect(await credits({ since: '2020-02-01' })).toEqual([4, 8])
    expect(await credits({ until: '9999-12-31' })).toEqual([3, 4, 8])
    for (const cut of ['2020-02-01T00:00:00Z', '2020-02-01T00:00:00+02:00', new Date('2020-01-31T12:00:00Z')]) {
      expect([await credits({ until: cut }), await credits({ since: cut })]).toEqual([[3], [4, 8]])
    }
  })

  test.skipIf(!process.env.TEST_DATABASE_URL)('has an entry that commits after a later one', async () => {
    const [slow, quick] = [await server.caller({ credits: 9 }), await server.caller({ credits: 9 })]
    await server.sql.begin(async (sql) => {
      await sql`insert into lintel.ledger (account_id, kind, amount, tool) values (${slow.accountId}, 'call', -1, 'buy_note')`
      await chargeAt(quick, new Date(), 2)
      expect(await usageOf(quick)).toEqual([['buy_note', 1, 2]])
    })
    expect(await usageOf(slow)).toEqual([['buy_note', 1, 1]])
  })

  test('counts a call once, whether a flush that failed had arrived or not', async () => {
    const [caller, removed] = [await server.caller(), await server.caller()]
    const { database } = server.runtime
    const lose = () => Promise.reject(new Error('lost'))
    const guards = [lose, (query) => query.then(lose)]
    const usage = new Usage({ ...database, guard: (query) => (guards.shift() ?? database.guard)(query) })
    usage.count(removed.accountId, 'echo')
    await server.accounts.remove(removed.account)
    for (let round = 0; round < 2; round++) {
      usage.count(caller.accountId, 'echo')
      await expect(usage.flush()).rejects.toThrow('lost')
    }
    await Promise.all([usage.flush(), usage.flush()])
    expect([await usageOf(caller), usage.unsaved]).toEqual([[['echo', 2, 0]], []])
  })

  test('takes the calls from before it was counted from activity, once', async () => {
    const caller = await server.caller({ credits: 9 })
    await server.sql`
      insert into lintel.activity
      select ${caller.keyId}, '2019-05-05T10:00Z', tool, outcome, 3, '2019-05-05T10:00:30Z'
      from unnest(array['echo', 'buy_note']) tool, unnest(array['ok', 'rate_limited']) outcome`
    await chargeAt(caller, '2019-05-05T10:00:10Z', 7)
    await server.sql`update lintel.usage_mark set activity_before = '2019-06-01'`
    for (let time = 0; time < 2; time++) {
      expect(await usageOf(caller)).toEqual([
        ['buy_note', 1, 7],
        ['echo', 3, 0],
      ])
    }
  })

  test('is stored when the server stops', async ({ onTestFinished }) => {
    const database = await createMigratedDatabase(notes)
    const lintel = connect(notes, database.settings)
    onTestFinished(() => lintel.close().then(database.remove))
    const stopping = await startServer(notes, { database })
    const caller = await stopping.caller()
    await caller.call('echo')
    await stopping.close()
    expect(await usageOf(caller, {}, lintel)).toEqual([['echo', 1, 0]])
  })
})

test("activity sums the minutes of a range, with an earlier release's rows", async () => {
  const { account, keyId } = await server.caller()
  await server.sql`
    insert into lintel.activity
    select ${keyId}, date_trunc('minute', at), 'echo', 'rate_limited', count, at
    from unnest('{2020-01-31T12:00:30Z,2020-01-31T23:59:59Z,2020-02-01T00:00:00Z}'::timestamptz[], '{1,2,4}'::integer[]) given (at, count)`
  await server.sql`update lintel.activity set of_account = null where key_id = ${keyId}`
  expect(await server.activity.list({ account })).toMatchObject([
    {
      account,
      keyId,
      tool: 'echo',
      outcome: 'rate_limited',
      refused: true,
      limit: null,
      count: 7,
      lastAt: '2020-02-01T00:00:00.000Z',
    },
  ])
  const count = async (filter) => (await server.activity.list({ account, ...filter }))[0]?.count
  expect([await count({ until: '2020-01-31' }), await count({ since: '2020-02-01' })]).toEqual([3, 4])
  const cut = '2020-01-31T12:00:10Z'
  expect([await count({ until: cut }), await count({ since: cut })]).toEqual([undefined, 7])
})

describe.each(['activity', 'usage'])('the list of %s', (group) => {
  test('is the same in pages', async () => {
    for (const name of [`Zoë ${group}`, `a, ${group}`]) {
      const caller = await server.caller({ name })
      await caller.post(['echo', 'whoami', 'list_notes', 'nothing'].map((tool, id) => toolCall(tool, {}, id)))
    }
    const whole = await server[group].list()
    expect(whole.length).toBeGreaterThan(5)
    expect(await inPages(server[group])).toEqual(whole)
  })

  test.each([
    [{ account: 'nobody' }, 'not_found'],
    [{ account: undefined }, 'invalid'],
    [{ account: null }, 'invalid'],
    [{ acount: 'a' }, 'invalid'],
    [{ since: 'yesterday' }, 'invalid'],
    [{ until: '2030-02-30' }, 'invalid'],
    [{ since: '2030-02-02', until: '2030-02-01' }, 'invalid'],
    [{ after: 'nonsense' }, 'invalid'],
    [{ refused: 'yes' }, 'invalid'],
  ])('refuses %o', (filter, code) => expect(server[group].list(filter)).rejects.toMatchObject({ code }))
})

test("a request's id finds its ledger entries and audit rows", async () => {
  const [caller, other] = [await server.caller({ credits: 20 }), await server.caller()]
  const buy = (id) => toolCall('buy_note', { price: 1, maxCredits: 1 }, id)
  const single = (await caller.post(buy(1))).headers['x-request-id']
  const batch = (await caller.post(Array.from({ length: 10 }, (_, id) => buy(id)))).headers['x-request-id']
  const { account } = caller
  expect(await server.credits.find(single.toUpperCase())).toMatchObject([{ account, requestId: single, amount: -1 }])
  expect(await server.audit.find(single, { account })).toMatchObject([{ account, detail: { requestId: single } }])
  for (const { find } of [server.credits, server.audit]) {
    const found = [
      await find(batch),
      await find(`${batch}.1`),
      await find(batch, { account: other.account }),
      await find(randomUUID()),
    ]
    expect(found.map((entries) => entries.length)).toEqual([10, 1, 0, 0])
    await expect(find('%')).rejects.toMatchObject({ code: 'invalid' })
  }
})
