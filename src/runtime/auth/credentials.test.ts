import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { useNotesServer } from '../../test-support/notes.js'
import { rpc, toolCall } from '../../test-support/wire.js'

const server = useNotesServer({
  overlay: { limits: { connections: { counts: 'key-exchanges', per: 'ip', max: 12, window: '60s', remember: '2s' } } },
  settings: { trustedProxies: ['127.0.0.1'] },
})

let addresses = 0
const newAddress = () => ({ 'x-forwarded-for': `198.51.100.${++addresses}` })
const bytesOf = ({ status, text, headers: { date: _date, ...headers } }) => ({ status, text, headers })

test('every dead key gets the same bytes, from its next request on', async () => {
  const unknown = bytesOf(await server.wire(`lintel_${'0'.repeat(48)}`).ping(newAddress()))
  expect(unknown.status).toBe(401)
  expect(unknown.headers['www-authenticate']).toContain('error="invalid_token"')

  const kills = [
    ({ keyId }) => server.keys.revoke(keyId),
    ({ keyId }) => server.keys.update(keyId, { expiresAt: '2001-01-01' }),
    ({ account }) => server.accounts.update(account, { verified: false }),
    ({ account }) => server.accounts.remove(account),
  ]
  for (const kill of kills) {
    const [caller, from] = [await server.caller(), newAddress()]
    expect((await caller.ping(from)).status).toBe(200)
    await kill(caller)
    // The instance still remembers the key at the first of these, and the body must make no difference.
    for (const body of ['{', rpc('ping', {}, 7)]) expect(bytesOf(await caller.post(body, from))).toEqual(unknown)
  }
  for (const authorization of ['Bearer', 'Basic YTpi', 'Bearer a b', 'Bearer é']) {
    expect(bytesOf(await server.wire().ping({ ...newAddress(), authorization }))).toEqual(unknown)
  }
})

test('a key is stored only as its hash, and is never logged', async () => {
  const caller = await server.caller()
  await caller.ping(newAddress())
  const [{ stored }] = await server.sql`
    select concat((select json_agg(k) from lintel.keys k), (select json_agg(t) from lintel.tokens t)) as stored`
  expect(stored).toContain(caller.keyId)
  expect(server.logged.join()).toContain(caller.keyId)
  expect(stored + server.logged.join()).not.toContain(caller.token.slice(7, 30))
})

describe('scopes', () => {
  test('a 403 names what is missing and what is held, and a batch with such a call runs nothing', async () => {
    const [reader, from] = [await server.caller({ scopes: ['notes:read'] }), newAddress()]
    const reply = await reader.post([toolCall('echo'), toolCall('create_note', { text: 'x' }, 2)], from)
    expect(reply.status).toBe(403)
    expect(reply.headers['www-authenticate']).toMatch(
      /^Bearer error="insufficient_scope", scope="notes:write notes:read", error_description="This key lacks/,
    )
    expect(JSON.parse(server.logged.at(-1)).calls).toEqual([])
  })

  test('one scope stands for those that it implies', async () => {
    expect(
      (await (await server.caller({ scopes: ['notes:write'] })).call('echo', {}, newAddress())).code,
    ).toBeUndefined()
  })

  test('a change holds from the next request, either way', async () => {
    const [caller, from] = [await server.caller({ scopes: [] }), newAddress()]
    expect((await caller.call('echo', {}, from)).status).toBe(403)
    await server.keys.update(caller.keyId, { scopes: ['notes:read'] })
    expect((await caller.call('echo', {}, from)).status).toBe(200)
    await server.keys.update(caller.keyId, { scopes: [] })
    expect((await caller.call('echo', {}, from)).status).toBe(403)
  })
})

describe('key exchanges', () => {
  const spend = (count, from) => Promise.all(Array.from({ length: count }, () => server.wire('dead').ping(from)))
  const statuses = (replies) => replies.map((reply) => reply.status).sort()

  test('a dead key counts every time, no key never, and a new key once however parallel', async () => {
    const [caller, from] = [await server.caller(), newAddress()]
    await Promise.all(Array.from({ length: 20 }, () => server.wire().ping(from)))
    expect(statuses(await Promise.all(Array.from({ length: 20 }, () => caller.ping(from))))).toEqual(
      Array(20).fill(200),
    )
    expect(statuses(await spend(12, from))).toEqual([...Array(11).fill(401), 429])
  })

  test('over budget, new and dead keys look alike, and a key in use carries on past `remember`', async () => {
    const [inUse, idle, fresh, from] = [
      await server.caller(),
      await server.caller(),
      await server.caller(),
      newAddress(),
    ]
    await idle.ping(from)
    await inUse.ping(from)
    await spend(10, from)
    for (let round = 0; round < 12; round++) {
      expect((await inUse.ping(from)).status).toBe(200)
      await sleep(200)
    }
    const refusals = await Promise.all([fresh, idle, server.wire('dead')].map((caller) => caller.ping(from)))
    const withoutWait = ({ status, text }) => [status, text.replace(/\d+ seconds|"retryAfter":\d+/g, '')]
    expect(refusals[0].status).toBe(429)
    for (const refusal of refusals) expect(withoutWait(refusal)).toEqual(withoutWait(refusals[0]))
    expect((await fresh.ping(newAddress())).status).toBe(200)
  })
})
