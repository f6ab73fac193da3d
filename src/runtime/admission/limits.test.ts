import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { POSTGRES } from '../../test-support/database.js'
import { notes, useNotesServer } from '../../test-support/notes.js'
import { startServer } from '../../test-support/server.js'
import { rpc, send, toolCall } from '../../test-support/wire.js'

const overlay = {
  limits: {
    'key-messages': { max: { free: 20, pro: 120 } },
    'account-messages': { max: { free: 30, pro: 240 } },
    brief: { counts: 'calls', tools: ['inspect'], per: 'key', max: 2, window: '2s' },
    heavy: { counts: 'calls', tools: ['list_notes'], per: 'account', max: 3, window: '60s', refusal: 'http' },
    trial: {
      counts: 'calls',
      tools: ['get_credits'],
      per: 'account',
      max: { free: 2, pro: 'unlimited' },
      period: 'day',
    },
    personal: { counts: 'calls', tools: ['whoami'], per: 'user', max: 2, window: '60s' },
    monthly: {
      counts: 'calls',
      kind: 'acting',
      except: ['keep_file'],
      per: 'account',
      max: { free: 2, pro: 3 },
      period: 'month',
    },
  },
}
const server = useNotesServer({ overlay })

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index))
const pings = (count) => times(count, (id) => rpc('ping', {}, id))
const admitted = (replies) => replies.filter((reply) => reply.status === 200).length
const roomLeft = async (caller) => admitted(await Promise.all(times(35, () => caller.ping())))
const codesOf = ({ json }) => json.map(({ result }) => result._meta?.['lintel/error'].code ?? 'ok')

describe('message limits', () => {
  test('a parallel burst gets exactly max, and the refusal says how long to wait in three places', async () => {
    const caller = await server.caller()
    expect(await roomLeft(caller)).toBe(20)
    const { status, headers, json } = await caller.ping()
    const seconds = Number(headers['retry-after'])
    expect(status).toBe(429)
    expect(seconds).toBeGreaterThan(40)
    expect(seconds).toBeLessThanOrEqual(60)
    expect(json).toMatchObject({
      id: 1,
      error: { data: { code: 'rate_limited', retryAfter: seconds, limit: 'key-messages' } },
    })
    expect(json.error.message).toBe(
      `The limit of 20 messages per minute for this key is reached. Try again in ${seconds} seconds.`,
    )
  })

  test("one budget's refusal uses none of another", async () => {
    const first = await server.caller()
    await roomLeft(first)
    const second = await server.key(first.account)
    expect(await roomLeft(second)).toBe(10)
    expect((await second.ping()).json.error.data.limit).toBe('account-messages')
    await server.accounts.update(first.account, { plan: 'pro' })
    expect(admitted(await Promise.all(times(115, () => second.ping())))).toBe(110)
  })

  test('a batch counts each message, and one that does not fit runs and uses nothing', async () => {
    const caller = await server.caller()
    await caller.post(times(10, () => ({ jsonrpc: '2.0', method: 'notifications/initialized' })))
    await caller.post(pings(5))
    expect((await caller.post([toolCall('create_note', { text: 'x' }, 'a'), ...pings(9)])).status).toBe(429)
    expect((await caller.call('list_notes')).output.notes).toEqual([])
    expect(await roomLeft(caller)).toBe(4)
  })

  test('a 400 or a 403 costs one message or becomes 429, and the door costs none', async () => {
    const caller = await server.caller({ scopes: [] })
    const refusals = () =>
      Promise.all([caller.post('{'), caller.post(pings(11)), caller.post([toolCall('echo'), ...pings(5)])])
    expect((await refusals()).map((reply) => reply.status)).toEqual([400, 400, 403])
    await send(server.url, { method: 'GET', headers: { authorization: `Bearer ${caller.token}` } })
    await caller.ping({ accept: 'text/html' })
    expect(await roomLeft(caller)).toBe(17)
    expect((await refusals()).map((reply) => reply.status)).toEqual([429, 429, 429])
  })

  test.skipIf(!POSTGRES)('instances share them exactly, and a revocation', async () => {
    const second = await startServer(notes, { overlay, database: server.database })
    const caller = await server.caller({ plan: 'pro' })
    const callers = [caller, second.wire(caller.token)]
    expect(admitted(await Promise.all(times(200, (index) => callers[index % 2].ping())))).toBe(120)
    await server.keys.revoke(caller.keyId)
    expect((await callers[1].ping()).status).toBe(401)
    await second.close()
  })
})

describe('call limits', () => {
  test('a tool error refuses only the calls that are over, and its wait is enough', async () => {
    const caller = await server.caller()
    const reply = await caller.post([...times(3, (id) => toolCall('inspect', {}, id)), toolCall('echo', {}, 9)])
    expect(codesOf(reply)).toEqual(['ok', 'ok', 'rate_limited', 'ok'])
    const { retryAfter } = reply.json[2].result._meta['lintel/error']
    expect(retryAfter).toBe(2)
    await sleep(retryAfter * 1000)
    expect((await caller.call('inspect')).code).toBeUndefined()
  })

  test('the budget comes before the arguments', async () => {
    const caller = await server.caller()
    const reply = await caller.post(times(3, (id) => toolCall('inspect', { wrong: 1 }, id)))
    expect(codesOf(reply)).toEqual(['invalid_arguments', 'invalid_arguments', 'rate_limited'])
  })

  test('one that answers 429 takes a batch whole or not at all', async () => {
    const caller = await server.caller()
    const lists = (count) => caller.post(times(count, (id) => toolCall('list_notes', {}, id)))
    expect((await lists(4)).json.error.data.code).toBe('batch_over_limit')
    expect(codesOf(await lists(2))).toEqual(['ok', 'ok'])
    expect((await lists(2)).json.error.data).toMatchObject({ code: 'rate_limited', limit: 'heavy' })
    expect(codesOf(await lists(1))).toEqual(['ok'])
    expect(await roomLeft(caller)).toBe(17)
  })

  test("a user's keys share a budget, apart from colleagues and namesakes", async () => {
    const ann = await server.caller({ user: 'ann' })
    expect((await ann.call('whoami')).output).toMatchObject({ user: 'ann', sqlUser: 'ann', plan: 'free' })
    const annToo = await server.key(ann.account, { user: 'ann' })
    expect([(await annToo.call('whoami')).code, (await annToo.call('whoami')).code]).toEqual([
      undefined,
      'rate_limited',
    ])
    for (const other of [
      server.key(ann.account, { user: 'bob' }),
      server.key(ann.account),
      server.caller({ user: 'ann' }),
    ]) {
      expect((await (await other).call('whoami')).code).toBeUndefined()
    }
  })

  test('an unlimited plan is not refused, is shown as such, and its use counts after a change', async () => {
    const caller = await server.caller({ plan: 'pro' })
    expect(codesOf(await caller.post(times(5, (id) => toolCall('get_credits', {}, id))))).toEqual(Array(5).fill('ok'))
    await server.accounts.update(caller.account, { plan: 'free' })
    expect((await caller.call('get_credits')).code).toBe('quota_exceeded')
    const { contract, limitsPage } = server.runtime.definition.documents
    expect(contract.limits.trial.max).toEqual({ free: 2 })
    expect(limitsPage).toContain('| 2 per day | No limit |')
  })

  test('a quota says when it resets, spares exempt tools, and keeps its use across plans', async () => {
    const caller = await server.caller()
    const write = () => caller.call('create_note', { text: 'x' })
    const replies = await Promise.all(times(4, write))
    const refused = replies.filter((reply) => reply.code === 'quota_exceeded')
    const now = new Date()
    const reset = new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + 1))
    expect(refused).toHaveLength(2)
    expect(refused[0].sentence).toContain(reset.toISOString().replace('.000', ''))
    expect(Math.abs(refused[0].retryAfter - (reset - now) / 1000)).toBeLessThan(10)
    expect((await caller.call('keep_file', { action: 'store' })).code).toBeUndefined()

    await server.accounts.update(caller.account, { plan: 'pro' })
    expect([(await write()).code, (await write()).code]).toEqual([undefined, 'quota_exceeded'])
  })
})

describe('a message limit that refuses with tool errors', () => {
  const soft = useNotesServer({ overlay: { limits: { 'key-messages': { max: 10, refusal: 'tool-error' } } } })

  test('answers 200, with an error for each request', async () => {
    const caller = await soft.caller()
    await caller.post(pings(10))
    const { status, json } = await caller.post([toolCall('echo'), rpc('tools/list', {}, 2)])
    expect(status).toBe(200)
    expect([json[0].result._meta['lintel/error'].code, json[1].error.data.code]).toEqual([
      'rate_limited',
      'rate_limited',
    ])
  })
})
