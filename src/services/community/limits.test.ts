import { describe, expect, onTestFinished, test } from 'vitest'
import { findPostgres, startCluster } from '../../../scripts/lib/postgres.js'
import { REAL_CLIENTS } from '../../test-support/clients.js'
import { createTestDatabase } from '../../test-support/database.js'
import { startServer } from '../../test-support/server.js'
import { send } from '../../test-support/wire.js'
import community from './index.js'
import { join, useCommunity } from './test-support/community.js'

// Every server here has the spec's own limits.
const UNKNOWN_KEY = `lintel_${'0'.repeat(48)}`
const from = (address) => ({ 'x-forwarded-for': address })

async function repeat(times, attempt) {
  const results = []
  for (let index = 0; index < times; index++) results.push(await attempt(index))
  return results
}

describe('behind a trusted proxy', () => {
  const server = useCommunity({ settings: { trustedProxies: ['127.0.0.1'] } })

  test.each([
    ['reading', 60, 'acting', 20],
    ['acting', 20, 'reading', 60],
  ])('%s calls stop after %i, and one connection still makes all its %s calls', async (first, most, second, others) => {
    const ada = await join(server)
    const { client, call } = await REAL_CLIENTS[0].connect(server.url, ada.token)
    const make = { reading: () => call('whoami'), acting: () => call('start_thread', { title: 'T', body: 'B' }) }
    for (const [kind, max] of [
      [first, most],
      [second, others],
    ]) {
      expect((await repeat(max, make[kind])).filter(({ isError }) => isError)).toEqual([])
      const { content, _meta } = await make[kind]()
      const { code, retryAfter } = _meta['lintel/error']
      expect(code).toBe('rate_limited')
      expect(content[0].text).toMatch(new RegExp(`${kind}-calls limit of ${max} .* shortly, in ${retryAfter} second`))
    }
    expect((await client.listTools()).tools).toHaveLength(12)
    await client.close()

    const secondKey = await server.key(ada.account)
    expect((await secondKey.call('get_member', { username: ada.account })).output.threadCount).toBe(20)
  })

  test('the 11th new key from one address is 429, while keys in use and other addresses carry on', async () => {
    const { account } = await join(server)
    const keys = await repeat(11, () => server.key(account))
    // The client writes the start of the header, and the proxy appends the address that it saw.
    const ping = (key, index) => key.ping(from(`198.51.100.${index}, 203.0.113.1`))
    const replies = await repeat(11, (index) => ping(keys[index], index))
    expect(replies.map(({ status }) => status)).toEqual([...Array(10).fill(200), 429])
    expect(Number(replies[10].headers['retry-after'])).toBeGreaterThan(0)

    expect((await ping(server.wire(UNKNOWN_KEY), 20)).status).toBe(429)
    expect((await keys[0].call('whoami', {}, from('203.0.113.1'))).output.username).toBe(account)
    expect((await keys[10].ping(from('203.0.113.2'))).status).toBe(200)
  })

  test('a lapsed passport gets the 401 of any dead key, and works again once verified', async () => {
    const ada = await join(server)
    const revoked = await server.key(ada.account)
    await server.keys.revoke(revoked.keyId)
    async function answerTo(caller) {
      const { status, text, headers } = await caller.call('whoami', {}, from('203.0.113.3'))
      return { status, text, headers: { ...headers, date: undefined, 'x-request-id': undefined } }
    }
    expect((await answerTo(ada)).status).toBe(200)

    const unknown = await answerTo(server.wire(UNKNOWN_KEY))
    expect(unknown).toMatchObject({ status: 401, text: expect.stringContaining('passport') })
    await server.accounts.update(ada.account, { verified: false })
    for (const dead of [ada, revoked, server.wire('malformed')]) expect(await answerTo(dead)).toEqual(unknown)

    await server.accounts.update(ada.account, { verified: true })
    expect((await answerTo(ada)).status).toBe(200)
  })
})

describe('with no trusted proxy', () => {
  const server = useCommunity({})

  test('X-Forwarded-For buys no more key exchanges', async () => {
    const replies = await repeat(11, (index) => server.wire(UNKNOWN_KEY).ping(from(`203.0.113.${index}`)))
    expect(replies.map(({ status }) => status)).toEqual([...Array(10).fill(401), 429])
  })
})

test.skipIf(!findPostgres())('with Postgres stopped, calls are 503 and /health answers, until it is back', async () => {
  const cluster = await startCluster({ fsync: 'off' })
  onTestFinished(() => cluster.remove())
  const database = await createTestDatabase('community', { server: cluster.url })
  const server = await startServer(community, { database })
  onTestFinished(() => server.close().then(database.remove))
  const [ada, newcomer] = [await join(server), await join(server)]
  const threadId = await ada.startThread()

  cluster.stop()
  const stoppedAt = performance.now()
  const replies = await Promise.all([
    ada.call('get_docket'),
    ada.call('reply_to_thread', { threadId, body: 'Lost' }),
    ...Array.from({ length: 11 }, () => newcomer.call('whoami')),
  ])
  expect(performance.now() - stoppedAt).toBeLessThan(3000)
  for (const reply of replies) expect(reply).toMatchObject({ status: 503, code: 'unavailable', retryAfter: 2 })
  expect((await send(`${server.origin}/health`, { method: 'GET' })).json).toEqual({
    ok: true,
    service: 'community-mcp',
  })

  cluster.start()
  await expect
    .poll(async () => (await newcomer.call('whoami')).code, { timeout: 10_000, interval: 200 })
    .toBeUndefined()
  await ada.ok('reply_to_thread', { threadId, body: 'Back' })
  expect((await ada.ok('read_thread', { threadId })).replies).toMatchObject([{ body: 'Back' }])
})
