import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { connect } from '../index.js'
import { release } from '../store/functions.js'
import { Session } from '../store/session.js'
import { sweep } from '../store/sweep.js'
import { notes } from '../test-support/notes.js'
import { contextOf, notesWithOwnKeys } from '../test-support/own-keys.js'
import { useServer } from '../test-support/server.js'
import { serviceOf } from '../test-support/upstream.js'
import { HEADERS, send, toolCall } from '../test-support/wire.js'
import { App } from '../web/test-support/app.js'
import { instanceBeside } from '../web/test-support/variant.js'
import { signedIn, through } from '../web/test-support/visitor.js'
import { limitOperations } from './limits.js'

const ownKeys = notesWithOwnKeys()
const server = useServer(ownKeys.service, {
  overlay: {
    http: { rateLimitHeaders: true },
    limits: {
      echoes: { counts: 'calls', tools: ['echo'], per: 'account', max: { free: 2, pro: 50 }, window: '1h' },
      addresses: { counts: 'requests', per: 'ip', max: 100000, window: '1m' },
      exchanges: { counts: 'key-exchanges', per: 'ip', max: 100000, window: '1m' },
    },
  },
})
let second = null
beforeAll(async () => {
  second = await instanceBeside(server)
})
afterAll(() => second?.close())

const FAR = '2099-01-31T00:00:00.000Z'
const policyOf = async (wire) => /"echoes";q=(\d+)/.exec((await wire.call('echo')).headers['ratelimit-policy'])?.[1]
const expire = (accountId) => server.sql`update lintel.own_limits set until = now() where account_id = ${accountId}`
const rowsOf = (accountId) => server.sql`select name from lintel.own_limits where account_id = ${accountId}`

describe("an account's own number", () => {
  test('holds from the next request on every instance, and keeps what was used', async () => {
    const { account, token } = await server.caller()
    const wires = [server.wire(token), second.wire(token)]
    const codes = async () => [(await wires[0].call('echo')).code, (await wires[1].call('echo')).code]
    expect(await codes()).toEqual([undefined, undefined])
    expect(await server.limits.set(account, 'echoes', 3)).toEqual({ limit: 'echoes', max: 3, until: null })
    expect(await codes()).toEqual([undefined, 'rate_limited'])
    expect((await wires[1].call('echo')).sentence).toContain('limit of 3 calls')
    await server.limits.set(account, 'echoes', 'unlimited')
    expect(await codes()).toEqual([undefined, undefined])
    expect(await server.limits.unset(account, 'echoes')).toEqual({ limit: 'echoes', max: 'unlimited', until: null })
    expect((await wires[1].call('echo')).sentence).toContain('limit of 2 calls')
  })

  test("holds for an app's token and for a key of the service's own", async () => {
    const { name } = await server.accounts.create('mixed', { externalId: 'org-mixed', plan: 'pro' })
    const app = await App.register(through(server), server.origin)
    const { access_token } = await app.connect((await signedIn(server, name)).visitor)
    const wires = [access_token, ownKeys.issue({ account: { externalId: 'org-mixed' } })].map(server.wire)
    expect(await Promise.all(wires.map(policyOf))).toEqual(['50', '50'])
    await server.limits.set(name, 'echoes', 70)
    expect(await Promise.all(wires.map(policyOf))).toEqual(['70', '70'])
  })

  test('ends on time, though nothing is written then', async () => {
    const caller = await server.caller({ plan: 'pro' })
    const until = new Date(Date.now() + 700)
    await server.limits.set(caller.account, 'echoes', 70, { until })
    const before = await policyOf(caller)
    // A busy machine may have taken until the end already.
    if (Date.now() < until) expect(before).toBe('70')
    await new Promise((resolve) => setTimeout(resolve, until - Date.now() + 5))
    expect(await policyOf(caller)).toBe('50')
  })

  test('refuses in words, also with a code that no plan of the spec can meet', async () => {
    const { account, token } = await server.caller()
    const headers = { ...HEADERS, authorization: `Bearer ${token}` }
    const post = async (body) => (await send(server.url, { headers, body: JSON.stringify(body) })).json
    await server.limits.set(account, 'echoes', 0)
    expect((await post(toolCall('echo'))).result).toMatchObject({
      content: [{ text: expect.stringContaining('has closed calls to echo for this account') }],
      _meta: { 'lintel/error': { code: 'not_in_plan', limit: 'echoes' } },
    })
    await server.limits.set(account, 'key-messages', 1)
    expect((await post([toolCall('whoami', {}, 1), toolCall('whoami', {}, 2)])).error).toMatchObject({
      message: expect.stringContaining('more than the 1 message per minute'),
      data: { code: 'batch_over_limit' },
    })
  })

  test('is shown to no handler, no other account and no public page', async () => {
    const [special, other] = [await server.caller(), await server.caller()]
    await server.limits.set(special.account, 'echoes', 987654)
    expect([await policyOf(special), await policyOf(other)]).toEqual(['987654', '2'])
    expect(Object.keys((await contextOf(special)).account)).toEqual(['id', 'name', 'externalId', 'plan'])
    const { visitor } = await signedIn(server, special.account)
    const docs = await visitor.open('/docs')
    const contract = await visitor.open(/href="([^"]*contract[^"]*)"/.exec(docs.html)[1])
    for (const { status, html } of [docs, contract, (await signedIn(server, other.account)).page]) {
      expect([status, html]).toEqual([200, expect.stringContaining('echoes')])
      expect(html).not.toMatch(/987,?654/)
    }
  })

  test('is audited with what it was and what it became', async () => {
    const { id, name } = await server.accounts.create('audited')
    await server.limits.set(name, 'echoes', 5, { until: '2099-01-31' })
    await server.limits.set(name, 'echoes', 'unlimited')
    await server.limits.unset(name, 'echoes')
    const [five, unlimited] = [
      { max: 5, until: FAR },
      { max: 'unlimited', until: null },
    ]
    const entries = await server.audit.list({ id })
    expect(entries.map(({ action, keyId, detail }) => [action, keyId, detail])).toEqual([
      ['limit.unset', null, { limit: 'echoes', from: unlimited, to: null }],
      ['limit.set', null, { limit: 'echoes', from: five, to: unlimited }],
      ['limit.set', null, { limit: 'echoes', from: null, to: five }],
    ])
  })

  test('set by several at once leaves a trail without gaps', async () => {
    const { name } = await server.accounts.create('contested')
    await Promise.all([1, 2, 3, 4, 5, 6].map((max) => server.limits.set(name, 'echoes', max)))
    const details = (await server.audit.list(name)).map(({ detail }) => detail)
    expect(details.map(({ from }) => from)).toEqual([...details.slice(1).map(({ to }) => to), null])
  })

  test('goes with its account, and with the sweep once it has ended', async () => {
    const [ended, removed] = [await server.caller(), await server.caller()]
    for (const { account } of [ended, removed]) await server.limits.set(account, 'echoes', 9)
    await expire(ended.accountId)
    await server.limits.set(ended.account, 'key-messages', 99, { until: FAR })
    await sweep(server.runtime.database, { auditDays: 90, limitsMs: {} })
    expect([...(await rowsOf(ended.accountId))]).toEqual([{ name: 'key-messages' }])
    expect(await rowsOf(removed.accountId)).toHaveLength(1)
    await server.accounts.remove(removed.account)
    expect(await rowsOf(removed.accountId)).toHaveLength(0)
  })
})

describe('mistakes', () => {
  const limits = { calls: { counts: 'calls', per: 'key', max: 5, window: '1m' } }
  const tools = { find: { description: 'Finds.', kind: 'reading', errors: ['not_in_plan'] } }
  const withOwnCode = serviceOf({ limits, tools, errors: { not_in_plan: 'Buy the add-on.' } })

  test('0 is refused where the spec has an error of its own named not_in_plan', async () => {
    const { account } = await server.caller()
    const { set } = limitOperations({ service: withOwnCode, database: server.runtime.database })
    await expect(set(account, 'calls', 0)).rejects.toThrow("Rename the spec's own error")
    expect(await set(account, 'calls', 1)).toMatchObject({ max: 1 })
  })

  beforeAll(() => server.accounts.create('acme'))

  test.each([
    [['nobody', 'echoes', 5], 'not_found', 'There is no account "nobody".'],
    [['acme', 'echos', 5], 'invalid', 'There is no limit "echos". Did you mean echoes? The spec has: key-messages,'],
    [['acme', 'constructor', 5], 'invalid', 'There is no limit "constructor". The spec has'],
    [['acme', undefined, 5], 'invalid', "A limit's name must be"],
    [['acme', 'addresses', 5], 'invalid', 'counts by address'],
    [['acme', 'exchanges', 5], 'invalid', 'counts by address'],
    ...[-1, 1.5, 2 ** 31, Number.NaN, Number.POSITIVE_INFINITY, '5', null, undefined].map((max) => [
      ['acme', 'echoes', max],
      'invalid',
      'The max must be a whole number from 0 to 2147483647, or "unlimited"',
    ]),
    [['acme', 'echoes', 5, { until: '2020-01-01' }], 'invalid', '2020-01-01T00:00:00.000Z has passed'],
    [['acme', 'echoes', 5, { until: '31/01/2099' }], 'invalid', 'must be an ISO day or timestamp'],
    [['acme', 'echoes', 5, { until: '2099-02-30' }], 'invalid', 'must be an ISO day or timestamp'],
    [['acme', 'echoes', 5, { until: undefined }], 'invalid', 'leave it out for terms that never end'],
    [['acme', 'echoes', 5, { expires: FAR }], 'invalid', 'There is no option "expires"'],
  ])('set %j changes nothing', async (given, code, words) => {
    await expect(server.limits.set(...given)).rejects.toMatchObject({ code, message: expect.stringContaining(words) })
    expect(await server.audit.list('acme')).toEqual([])
  })

  test('unset of nothing, or of what has ended, names what there is', async () => {
    const { account, accountId } = await server.caller()
    await server.limits.set(account, 'echoes', 9)
    await expect(server.limits.unset(account, 'echos')).rejects.toMatchObject({
      code: 'not_found',
      message: 'The account has no terms of its own for "echos". It has them for: echoes.',
    })
    await expire(accountId)
    await expect(server.limits.unset(account, 'echoes')).rejects.toThrow('It has none for any limit.')
    expect((await server.audit.list(account)).map(({ action }) => action)).toEqual(['limit.set', 'key.created'])
  })
})

test("the operator's app knows a limit that only the server's overlay has", async (context) => {
  const lintel = connect(notes, server.database.settings)
  context.onTestFinished(lintel.close)
  const caller = await server.caller()
  await lintel.limits.set({ id: caller.accountId }, 'echoes', 8, { until: new Date(FAR) })
  expect(await policyOf(caller)).toBe('8')
  expect(await lintel.limits.unset(caller.account, 'echoes')).toEqual({ limit: 'echoes', max: 8, until: FAR })
})

test('handlers have no right on the tables of limits, so they cannot use the functions that write them', async () => {
  const { accountId } = await server.caller()
  const open = await server.sql`
    select relname from pg_class
    where relnamespace = 'lintel'::regnamespace and relkind in ('r', 'p') and relname ~ 'own_limits|token_buckets|seats'
      and has_table_privilege('lintel_handler', oid, 'select, insert, update, delete, truncate')`
  expect(open).toHaveLength(0)
  const session = new Session(server.runtime.database, { accountId, user: null }, 5000)
  session.allowWrites()
  const raising = session.asHandler(
    (sql) => sql`select ${release(sql)}.change_own_limit(${accountId}, 'echoes', '{"max": 9}')`,
  )
  await expect(raising.finally(() => session.close())).rejects.toThrow('permission denied for table own_limits')
})
