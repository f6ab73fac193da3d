import { expect, test } from 'vitest'
import { freePort } from '../../../scripts/lib/ports.js'
import { gate, useNotesServer } from '../../test-support/notes.js'
import { rpc, toolCall } from '../../test-support/wire.js'
import { App } from '../../web/test-support/app.js'
import { signedIn } from '../../web/test-support/visitor.js'

const metricsPort = await freePort()
const ofCalls = (tool, more) => ({ counts: 'calls', tools: [tool], per: 'account', max: 1, window: '1h', ...more })
const server = useNotesServer({
  overlay: {
    limits: {
      echoes: ofCalls('echo', { refusal: 'tool-error' }),
      lists: ofCalls('list_notes', { refusal: 'http' }),
      planned: ofCalls('whoami', { enforce: false }),
      chatter: {
        counts: 'messages',
        per: 'account',
        max: { free: 1000, pro: 10 },
        window: '1h',
        refusal: 'tool-error',
      },
      connections: { counts: 'key-exchanges', per: 'ip', max: 100, window: '1h', remember: '1h' },
    },
  },
  settings: { metricsPort, trustedProxies: ['127.0.0.1'] },
})

const lastLine = () => JSON.parse(server.logged.at(-1))
const idsOf = ({ accountId, keyId }) => ({ accountId, keyId })
const activityOf = async ({ account }, filter) =>
  (await server.activity.list({ account, ...filter })).map((row) => [
    row.tool,
    row.outcome,
    row.limit ?? row.reason,
    row.count,
  ])
const metrics = async () =>
  (await (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).text()).match(/^lintel_limit.*/gm)

test('the log, activity, Settings and the metrics name the limit', async () => {
  expect(await metrics()).toContain('lintel_limit_refusals_total{limit="echoes"} 0')
  const caller = await server.caller()
  await caller.post([toolCall('echo'), toolCall('echo', {}, 2), toolCall('whoami', {}, 3), toolCall('whoami', {}, 4)])
  expect(lastLine()).toMatchObject({ ...idsOf(caller), overLimits: [{ limit: 'planned', tool: 'whoami' }] })
  expect(lastLine().calls.slice(0, 2)).toEqual([
    { tool: 'echo', outcome: 'ok' },
    { tool: 'echo', outcome: 'rate_limited', limit: 'echoes' },
  ])
  for (let time = 0; time < 3; time++) await caller.call('list_notes')
  expect(lastLine()).toMatchObject({ status: 429, code: 'rate_limited', limit: 'lists', tools: ['list_notes'] })

  const refusals = [
    ['echo', 'rate_limited', 'echoes', 1],
    ['list_notes', 'rate_limited', 'lists', 2],
  ]
  expect(await activityOf(caller, { refused: true })).toEqual(refusals)
  expect(await activityOf(caller)).toEqual([
    ...refusals,
    ['echo', 'ok', null, 1],
    ['list_notes', 'ok', null, 1],
    ['whoami', 'ok', null, 2],
    ['whoami', 'over_limit', 'planned', 1],
  ])
  const { page } = await signedIn(server, caller.account)
  expect(page.html).toMatch(/rate_limited<\/span> <code>echoes/)
  expect(page.html).not.toContain('over_limit')
  expect(await metrics()).toEqual(
    expect.arrayContaining([
      'lintel_limit_refusals_total{limit="echoes"} 1',
      'lintel_limit_refusals_total{limit="lists"} 2',
      'lintel_limit_overruns_total{limit="planned"} 1',
    ]),
  )
})

test("other messages that are refused within a 200 are named too, but never in the caller's words", async () => {
  const caller = await server.caller({ plan: 'pro' })
  await caller.post([rpc('my/secret'), ...Array.from({ length: 9 }, (_, id) => rpc('ping', {}, id + 2))])
  expect(lastLine().refusedMessages).toEqual([{ outcome: 'method_not_found' }])
  expect((await caller.ping()).status).toBe(200)
  expect(lastLine().refusedMessages).toEqual([{ method: 'ping', outcome: 'rate_limited', limit: 'chatter' }])
  expect(await activityOf(caller)).toEqual([
    [null, 'method_not_found', null, 1],
    [null, 'rate_limited', 'chatter', 1],
  ])
})

test.each([
  ['revoked', ({ keyId }) => server.keys.revoke(keyId)],
  ['expired', ({ keyId }) => server.keys.update(keyId, { expiresAt: '2001-01-01' })],
  ['suspended', ({ account }) => server.accounts.update(account, { verified: false })],
  [
    'token_expired',
    ({ keyId }) => server.sql`update lintel.tokens set expires_at = '2001-01-01' where key_id = ${keyId}`,
  ],
])('a 401 is logged as %s with its key, in a batch, when remembered and when looked up', async (reason, kill) => {
  const caller = await server.caller()
  const second = { ...(await server.key(caller.account)), accountId: caller.accountId }
  await second.ping()
  const { step, reached, open } = gate()
  const batch = caller.post([toolCall('inspect', { script: [step] }), toolCall('echo', {}, 2)])
  await reached
  await Promise.all([kill(caller), kill(second)])
  open()
  await batch
  expect(lastLine().calls[1]).toEqual({ tool: 'echo', outcome: 'unauthorized', reason })

  await server.runtime.activity.flush()
  await server.sql`update lintel.keys set last_used_at = null where id = ${second.keyId}`
  for (let time = 0; time < 2; time++) {
    await second.ping()
    expect(lastLine()).toMatchObject({ status: 401, code: 'unauthorized', reason, ...idsOf(second) })
  }
  expect(await activityOf(caller, { refused: true })).toEqual([
    [null, 'unauthorized', reason, 2],
    ['echo', 'unauthorized', reason, 1],
  ])
  expect(
    (await server.keys.list({ account: caller.account })).find(({ id }) => id === second.keyId).lastUsedAt,
  ).toBeNull()
})

test('a key that is missing, unknown or removed', async () => {
  const caller = await server.caller()
  await caller.ping()
  await server.accounts.remove(caller.account)
  const seen = []
  for (const wire of [server.wire(), caller, caller]) {
    await wire.ping()
    seen.push([lastLine().reason, lastLine().keyId])
  }
  expect(seen).toEqual([
    ['missing', undefined],
    ['removed', caller.keyId],
    ['unknown', undefined],
  ])
})

test('an app that has given up its tokens is still named', async () => {
  const { account, accountId } = await server.caller()
  const { visitor } = await signedIn(server, account)
  const app = await App.register(fetch, server.origin)
  const tokens = await app.connect(visitor)
  await app.post('revoke', { token: tokens.refresh_token })
  await server.wire(tokens.access_token).ping()
  expect(lastLine()).toMatchObject({ status: 401, reason: 'revoked', accountId })
})

test('a refusal before admission names the account, where that is known', async () => {
  const [caller, fresh] = [await server.caller(), await server.caller()]
  await caller.ping()
  await caller.post(' '.repeat(20_000))
  expect(lastLine()).toMatchObject({ code: 'body_too_large', ...idsOf(caller) })
  expect(await activityOf(caller)).toEqual([[null, 'body_too_large', null, 1]])

  const from = { 'x-forwarded-for': '198.51.100.1' }
  await Promise.all(Array.from({ length: 100 }, () => server.wire('dead').ping(from)))
  await fresh.ping(from)
  expect(lastLine()).toMatchObject({ status: 429, limit: 'connections', ...idsOf(fresh) })
})
