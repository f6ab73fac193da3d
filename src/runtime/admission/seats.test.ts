import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { MODERN_REVISION } from '../../definition/revisions.js'
import { SEAT_LEASE_MS } from '../../store/seat-keeper.js'
import { POSTGRES } from '../../test-support/database.js'
import { startServer, useServer } from '../../test-support/server.js'
import { serviceOf } from '../../test-support/upstream.js'
import { HEADERS, rpc, toolCall } from '../../test-support/wire.js'

/** The handlers that have begun and wait to be ended, by the tag of their call. */
const running = new Map()
function work({ tag, waits, fails }) {
  if (fails) throw new Error('It failed.')
  return waits ? new Promise((resolve) => running.set(tag, () => resolve('done'))) : 'done'
}
const properties = { tag: { type: 'string' }, waits: { type: 'boolean' }, fails: { type: 'boolean' } }
const tool = { description: 'Works.', kind: 'reading', input: { type: 'object', properties } }
const service = serviceOf(
  {
    http: { rateLimitHeaders: true },
    limits: {
      exports: { counts: 'running', tools: ['export'], per: 'account', max: 2 },
      alone: { counts: 'running', tools: ['brief'], per: 'key', max: 1, refusal: 'http', retryAfter: '5s' },
      calls: { counts: 'calls', tools: ['export'], per: 'account', max: 100, window: '1h' },
    },
    tools: { export: tool, other: tool, brief: { ...tool, timeout: '1s' } },
  },
  { tools: { export: work, other: work, brief: work } },
)
const server = useServer(service)

/** Resolves once the handler runs, to a function that ends it. */
async function begin(send) {
  const tag = crypto.randomUUID()
  const reply = send({ tag, waits: true })
  await vi.waitUntil(() => running.has(tag), { timeout: 10_000, interval: 5 })
  onTestFinished(running.get(tag))
  return () => {
    running.get(tag)()
    return reply
  }
}
const beginExport = (caller) => begin((input) => caller.call('export', input))
const seatsOf = ({ accountId }) => server.sql`select expiry::float8 from lintel.seats where id like ${`${accountId}%`}`

function hangingUp({ token }, name, signal) {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': MODERN_REVISION,
    'io.modelcontextprotocol/clientCapabilities': {},
  }
  const protocol = { 'mcp-protocol-version': MODERN_REVISION, 'mcp-method': 'tools/call', 'mcp-name': name }
  const headers = { ...HEADERS, ...protocol, authorization: `Bearer ${token}` }
  return (input) => {
    const body = JSON.stringify(rpc('tools/call', { name, arguments: input, _meta }))
    return fetch(server.url, { method: 'POST', headers, body, signal }).catch(() => {})
  }
}

describe('a limit on running calls', () => {
  test('refuses the third at no cost, and has room as soon as one is answered', async () => {
    const second = POSTGRES ? await startServer(service, { database: server.database }) : server
    if (POSTGRES) onTestFinished(() => second.close())
    const caller = await server.caller()
    const elsewhere = second.wire((await server.key(caller.account)).token)
    const [endFirst, endSecond] = [await beginExport(caller), await beginExport(elsewhere)]

    const refusal = await caller.call('export')
    expect(refusal.result._meta['lintel/error']).toEqual({ code: 'too_many_running', retryAfter: 2, limit: 'exports' })
    expect(refusal.headers['ratelimit-policy']).toBe('"exports";q=2;qu="concurrent-requests", "calls";q=100;w=3600')
    expect(refusal.headers.ratelimit).toMatch(/^"exports";r=0, "calls";r=98;/)
    expect((await caller.call('other')).code).toBeUndefined()
    expect((await (await server.caller()).call('export')).code).toBeUndefined()

    await endFirst()
    for (const one of [elsewhere, caller, elsewhere]) expect((await one.call('export')).code).toBeUndefined()
    await endSecond()
    expect(await seatsOf(caller)).toHaveLength(0)
  })

  test('gets its place back however the call ends', async () => {
    const caller = await server.caller()
    const codes = []
    for (const input of [{ fails: true }, { fails: 'no' }, { waits: true }, {}])
      codes.push((await caller.call('brief', input)).code)
    expect(codes).toEqual(['internal', 'invalid_arguments', 'internal', undefined])
  })

  test('can refuse with 429 and a wait of its own', async () => {
    const caller = await server.caller()
    await server.sql`insert into lintel.seats values (${`${caller.keyId} alone`}, gen_random_uuid(), lintel.clock() + 60e6)`
    expect(await caller.call('brief')).toMatchObject({ status: 429, headers: { 'retry-after': '5' } })
  })

  test('counts a batch as one, and only until its last such call is over', async () => {
    const caller = await server.caller()
    const exports = [1, 2, 3].map((id) => toolCall('export', {}, id))
    const end = await begin((input) => caller.post([...exports, toolCall('other', input, 4)]))
    expect(await seatsOf(caller)).toHaveLength(0)
    expect((await end()).json.map(({ result }) => result.isError)).toEqual(Array(4).fill(undefined))
  })

  test('counts a call whose client has hung up for as long as its handler goes on', async () => {
    const caller = await server.caller()
    const hangUp = new AbortController()
    const send = hangingUp(caller, 'export', hangUp.signal)
    const ends = [await begin(send), await begin(send)]
    hangUp.abort()
    for (let tries = 0; tries < 5; tries++) expect((await caller.call('export')).code).toBe('too_many_running')
    for (const end of ends) await end()
    await expect.poll(() => seatsOf(caller)).toHaveLength(0)
  })

  test('counts such a call no longer than its timeout', async () => {
    const caller = await server.caller()
    const hangUp = new AbortController()
    await begin(hangingUp(caller, 'brief', hangUp.signal))
    hangUp.abort()
    await expect.poll(async () => (await caller.call('brief')).status, { timeout: 5000 }).toBe(200)
  })

  test('renews a place, even one that the database has lost, for no more than a lease', async () => {
    const caller = await server.caller()
    await beginExport(caller)
    await server.sql`delete from lintel.seats`
    await expect.poll(() => seatsOf(caller), { timeout: SEAT_LEASE_MS }).toHaveLength(1)
    const [{ expiry }] = await seatsOf(caller)
    expect(expiry / 1000 - Date.now()).toBeLessThanOrEqual(SEAT_LEASE_MS)
  })
})
