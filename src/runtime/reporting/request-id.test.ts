import { expect, test } from 'vitest'
import { useNotesServer } from '../../test-support/notes.js'
import { HEADERS, rpc, send, toolCall } from '../../test-support/wire.js'

const origin = 'https://app.example.com'
const server = useNotesServer({
  overlay: {
    http: { rateLimitHeaders: true },
    limits: { echoes: { counts: 'calls', tools: ['echo'], per: 'key', max: 1, window: '60s', refusal: 'http' } },
  },
  settings: { allowedOrigins: [origin] },
})

const idOf = (reply) => reply.headers['x-request-id']
const linesOf = (reply) =>
  server.logged.map((line) => JSON.parse(line)).filter((line) => line.requestId === idOf(reply))

test('each answer of the endpoint has an id of its own, which finds its line in the log', async () => {
  const caller = await server.caller()
  const progress = { name: 'inspect', arguments: { script: ['progress:1'] }, _meta: { progressToken: 1 } }
  const headers = { ...HEADERS, authorization: `Bearer ${caller.token}` }
  const replies = [
    await caller.call('echo', {}, { 'x-request-id': 'mine' }),
    await caller.post(toolCall('echo')),
    await send(server.url, { headers, body: JSON.stringify(rpc('tools/call', progress)) }),
    await caller.post({ jsonrpc: '2.0', method: 'notifications/initialized' }),
    await caller.post('{'),
    await caller.post(' '.repeat(20_000)),
    await caller.ping({ origin: 'https://other.example' }),
    await send(server.url, { method: 'GET' }),
    await send(server.url, { method: 'GET', headers: { accept: 'text/html' } }),
    await send(server.url, { method: 'OPTIONS', headers: { origin } }),
  ]
  expect(replies.map(({ status }) => status)).toEqual([200, 429, 200, 202, 400, 413, 403, 405, 405, 204])
  expect(replies[2].headers['content-type']).toBe('text/event-stream')
  for (const reply of replies) {
    expect(idOf(reply)).toMatch(/^[\da-f-]{36}$/)
    expect(linesOf(reply)).toMatchObject([{ msg: 'request', status: reply.status }])
  }
})

test('a page may read the id and the limits, and a 401 has and exposes neither', async () => {
  const served = await (await server.caller()).ping({ origin })
  expect(served.headers['access-control-expose-headers']).toBe(
    'WWW-Authenticate, Retry-After, X-Request-Id, RateLimit, RateLimit-Policy',
  )
  for (const token of [undefined, 'dead']) {
    const refused = await server.wire(token).ping({ origin, 'x-request-id': 'mine' })
    expect([refused.status, idOf(refused)]).toEqual([401, undefined])
    expect(refused.headers['access-control-expose-headers']).toBe('WWW-Authenticate, Retry-After')
  }
})

test('other routes have one too, and the log names the route and never the path', async () => {
  const get = (url) => send(new URL(url, server.origin), { method: 'GET' })
  const { url } = (await (await server.caller()).call('keep_file', { action: 'store', text: 'a' })).output
  expect(linesOf(await get(url))).toMatchObject([{ msg: 'route', method: 'GET', route: '/files/:token', status: 200 }])
  expect(linesOf(await get('/files/secret-one'))).toMatchObject([{ route: '/files/:token', status: 404 }])
  expect(linesOf(await get('/secret-two'))).toMatchObject([{ msg: 'route', status: 404 }])
  expect(server.logged.join()).not.toMatch(/secret-/)

  const contracts = [await get('/.well-known/lintel-contract.json'), await get('/.well-known/lintel-contract.json')]
  expect(new Set(contracts.map(idOf)).size).toBe(2)
})
