import { once } from 'node:events'
import { Agent, request } from 'node:http'
import { connect } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { freePort } from '../../scripts/lib/ports.js'
import { findPostgres, startCluster } from '../../scripts/lib/postgres.js'
import { LAST_START_MS } from '../runtime/fairness/places.js'
import { createTestDatabase, POSTGRES } from '../test-support/database.js'
import { gate, notes } from '../test-support/notes.js'
import { startServer } from '../test-support/server.js'
import { HEADERS, toolCall } from '../test-support/wire.js'
import { createTestClient } from '../testing/index.js'

test('metrics are on their own port, and closing lets a call in flight finish', async () => {
  const metricsPort = await freePort()
  const server = await startServer(notes, { settings: { metricsPort } })
  const caller = await server.caller({ credits: 3 })
  await Promise.all([caller.call('echo'), caller.call('echo', { count: 0 }), server.wire('dead').ping()])
  const metrics = await (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).text()
  expect(metrics).toContain('lintel_requests_total{status="401",code="unauthorized"} 1')
  expect(metrics).toContain('lintel_tool_calls_total{tool="echo",outcome="invalid_arguments"} 1')
  expect((await fetch(`${server.origin}/metrics`)).status).toBe(404)

  const { step, reached, open } = gate()
  const inFlight = caller.call('buy_note', { price: 3, maxCredits: 3, before: [step] })
  await reached
  const closed = server.close()
  await expect(once(connect(new URL(server.origin).port, '127.0.0.1'), 'connect')).rejects.toThrow('ECONNREFUSED')
  open()
  expect((await inFlight).output).toHaveProperty('noteId')
  await closed
})

test('a connection whose call ends late in the stop gets an answer to its next request', async () => {
  const server = await startServer(notes)
  const caller = await server.caller({ credits: 2 })
  const agent = new Agent({ keepAlive: true })
  const headers = { ...HEADERS, authorization: `Bearer ${caller.token}` }
  async function post(message) {
    const outgoing = request(server.url, { method: 'POST', headers, agent }).end(JSON.stringify(message))
    const [response] = await once(outgoing, 'response')
    await once(response.resume(), 'end')
    return response.headers.connection
  }
  const [first, last] = [gate(), gate()]
  const buying = ({ step }) => toolCall('buy_note', { price: 1, maxCredits: 1, before: [step] })
  const [kept, other] = [post(buying(first)), caller.post(buying(last))]
  await Promise.all([first.reached, last.reached])
  const closed = server.close()
  await sleep(200)
  first.open()
  expect(await kept).toBe('keep-alive')
  await sleep(60)
  expect(await post(toolCall('echo'))).toBe('close')
  last.open()
  await Promise.all([other, closed])
})

test.for([
  ['soon after', 0, [undefined, undefined, undefined], 7],
  ['long after', LAST_START_MS + 100, [undefined, undefined, 'overloaded'], 8],
])('a batch whose call ends %s the order to stop is answered for all it was charged', async (row, context) => {
  const [, delayMs, codes, balance] = row
  const database = await createTestDatabase('notes')
  const server = await startServer(notes, { database })
  const caller = await server.caller({ credits: 10 })
  const { step, reached, open } = gate()
  const batch = caller.post(
    [[], [step], []].map((before, id) => toolCall('buy_note', { price: 1, maxCredits: 1, before }, id)),
  )
  await reached
  const closed = server.close()
  await sleep(delayMs)
  open()
  expect((await batch).json.map(({ result }) => result._meta?.['lintel/error']?.code)).toEqual(codes)
  await closed
  expect(JSON.parse(server.logged.at(-1)).calls.map(({ outcome }) => outcome)).toEqual(
    codes.map((code) => code ?? 'ok'),
  )

  const next = await startServer(notes, { database })
  context.onTestFinished(() => next.close().then(database.remove))
  expect((await next.wire(caller.token).call('get_credits')).output).toMatchObject({ balance, held: 0 })
})

test('an idle connection outlasts a load balancer that keeps it for ten minutes', async ({ onTestFinished }) => {
  const server = await startServer(notes)
  onTestFinished(server.close)
  const [, seconds] = /timeout=(\d+)/.exec((await server.wire('dead').ping()).headers['keep-alive'])
  expect(Number(seconds)).toBeGreaterThan(610)
})

test.skipIf(!POSTGRES || !findPostgres())(
  'in an outage a key gets 503, never 401, and its address no strike',
  async ({ onTestFinished }) => {
    const cluster = await startCluster({ fsync: 'off' })
    const database = await createTestDatabase('notes', { server: cluster.url })
    const overlay = { limits: { connections: { counts: 'key-exchanges', per: 'ip', max: 2, window: '60s' } } }
    const server = await startServer(notes, { database, overlay })
    onTestFinished(() => server.close().then(database.remove).finally(cluster.remove))
    const [known, unseen] = [await server.caller(), await server.caller()]

    // A batch is past admission, with one call done, when the database goes.
    const { step, reached, open } = gate()
    const batch = known.post([toolCall('inspect', { script: [step] }, 1), toolCall('list_notes', {}, 2)])
    await reached
    cluster.stop()
    open()
    expect((await batch).json.map(({ result }) => result._meta?.['lintel/error'].code)).toEqual([
      undefined,
      'unavailable',
    ])

    for (const caller of [known, unseen, unseen, unseen]) {
      expect(await caller.call('echo')).toMatchObject({
        status: 503,
        code: 'unavailable',
        headers: { 'retry-after': '2' },
      })
    }
    expect([(await fetch(`${server.origin}/health`)).status, (await fetch(`${server.origin}/ready`)).status]).toEqual([
      200, 503,
    ])
    cluster.start()
    expect((await unseen.call('list_notes')).code).toBeUndefined()
  },
)

test.skipIf(POSTGRES)('the test client runs a service with no port', async ({ onTestFinished }) => {
  const lintel = await createTestClient(notes)
  onTestFinished(lintel.close)
  const [ann, bob] = [await lintel.agent({ credits: 3 }), await lintel.agent()]
  const { noteId } = await ann.call('buy_note', { price: 3, maxCredits: 3 })
  expect(await bob.attempt('get_note', { noteId })).toMatchObject({
    ok: false,
    status: 200,
    error: { code: 'not_found' },
  })
  await expect(ann.call('buy_note', { price: 1, maxCredits: 1 })).rejects.toMatchObject({ code: 'low_balance' })
  expect((await lintel.accounts.get(ann.name)).balance).toBe(0)

  const { id, url } = await ann.call('keep_file', { action: 'await' })
  await ann.upload(url, { bytes: Buffer.from('hello'), contentType: 'text/plain' })
  const link = await ann.call('keep_file', { action: 'link', text: id })
  expect(await (await lintel.fetch(link.url)).text()).toBe('hello')
})

test('the test client refuses output that is older than its spec', async () => {
  const stale = { ...notes, definition: { ...notes.definition, specHash: 'of an earlier spec' } }
  await expect(createTestClient(stale)).rejects.toThrow(
    'generated/notes is older than spec/notes. Run "lintel generate"',
  )
})
