import { once } from 'node:events'
import { createServer } from 'node:http'
import { connect, createServer as createHttp2Server } from 'node:http2'
import { json } from 'node:stream/consumers'
import { gzipSync } from 'node:zlib'
import express from 'express'
import fastify from 'fastify'
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest'
import { HOSTS } from '../../scripts/lib/hosts.js'
import { MODERN_REVISION } from '../definition/revisions.js'
import { REAL_CLIENTS } from '../test-support/clients.js'
import { createTestDatabase } from '../test-support/database.js'
import { gate, notes, notesWith, probes } from '../test-support/notes.js'
import { HEADERS, rpc, send, toolCall, wireTo } from '../test-support/wire.js'
import { createLintel } from './mount.js'

const { maxBodyBytes } = notes.definition.http
const SIGNALS = ['SIGINT', 'SIGTERM', 'unhandledRejection']
const listenersBefore = SIGNALS.map((name) => process.listenerCount(name))
const byAddress = notesWith({ limits: [{ ...notes.definition.limits[0], per: 'ip', max: 2 }] })

let handle = null
const server = createServer((...exchange) => handle(...exchange))
const origin = `http://127.0.0.1:${await once(server.listen(0, '127.0.0.1'), 'listening').then(() => server.address().port)}`
const databases = []
let lintel = null
let second = null

async function mounted(service, path) {
  const database = await createTestDatabase('notes')
  databases.push(database)
  return createLintel(service, { ...database.settings, publicUrl: origin + path, logLevel: 'silent' })
}

beforeAll(async () => {
  lintel = await mounted(notes, '/agents')
  second = await mounted(byAddress, '')
})
afterAll(async () => {
  server.close().closeAllConnections()
  await Promise.all([lintel?.close(), second?.close()])
  for (const database of databases) await database.remove()
})

async function caller(of = lintel) {
  const name = `account-${crypto.randomUUID().slice(0, 8)}`
  await of.accounts.create(name, { credits: 10 })
  const { token } = await of.keys.create(name)
  return { token, ...wireTo(of.url, token, notes.definition) }
}

const afterParsers = (...parsers) => express().use(...parsers, lintel.node)
const ALL_HOSTS = {
  ...HOSTS,
  'express, after its parsers': () =>
    afterParsers(express.json(), express.urlencoded()).all('/{*path}', (request, response) =>
      response.json({ host: request.path, body: request.body }),
    ),
  'express, at a path': () =>
    express()
      .use('/agents', lintel.node)
      .use(express.json(), (request, response) => response.json({ host: request.path, body: request.body })),
}

describe.each(Object.keys(ALL_HOSTS))('in %s', (host) => {
  beforeEach(async () => {
    handle = await ALL_HOSTS[host](lintel)
  })

  test.each(REAL_CLIENTS)('$name pays, and hears progress while the call runs', async ({ connect }) => {
    const { client, call } = await connect(lintel.url, (await caller()).token)
    const { step, open } = gate()
    const input = { price: 3, maxCredits: 3, before: ['progress:1', step] }
    const { noteId } = (await call('buy_note', input, { onprogress: open })).structuredContent
    expect((await call('get_note', { noteId })).structuredContent.text).toBe('bought')
    await client.close()
  })

  test('a file goes up and comes down under the path', async () => {
    const { call } = await caller()
    const { id, url } = (await call('keep_file', { action: 'await' })).output
    expect(url.startsWith(`${origin}/agents/files/`)).toBe(true)
    const put = (body) => send(url, { method: 'PUT', headers: { 'content-type': 'text/plain' }, body })
    expect((await put((request) => request.write('x'.repeat(1025)) && request.end())).status).toBe(413)
    expect((await put('Grüße')).status).toBe(204)
    const link = (await call('keep_file', { action: 'link', text: id })).output.url
    expect(await (await fetch(link)).text()).toBe('Grüße')
  })

  test('the limit on a body holds, whether its length is stated or not', async () => {
    const { post } = await caller()
    const ofSize = (size) =>
      JSON.stringify(rpc('ping', { pad: 'x'.repeat(size - JSON.stringify(rpc('ping', { pad: '' })).length) }))
    const chunked = (body) => (request) => {
      request.write(body)
      request.end()
    }
    const bodies = [maxBodyBytes, maxBodyBytes + 1].map(ofSize).flatMap((body) => [body, chunked(body)])
    const replies = await Promise.all(bodies.map((body) => post(body)))
    expect(replies.map(({ status }) => status)).toEqual([200, 200, 413, 413])
  })

  test('hanging up cancels a modern call', async () => {
    const { token } = await caller()
    const { client, call } = await REAL_CLIENTS.at(-1).connect(lintel.url, token)
    const [name, { step, reached, open }, leaving] = [crypto.randomUUID(), gate(), new AbortController()]
    const input = { price: 1, maxCredits: 1, before: [`watch:${name}`, step] }
    const calling = call('buy_note', input, { signal: leaving.signal }).catch(() => {})
    await reached
    leaving.abort()
    await expect.poll(() => probes.aborted, { timeout: 3000 }).toContain(name)
    open()
    await calling
    await client.close()
  })

  test("the host's routes are its own, with their bodies unread", async () => {
    for (const path of ['/', '/health', '/mcp', '/docs', '/agents-old/mcp', '/.well-known/oauth-protected-resource']) {
      expect((await send(origin + path, { method: 'GET' })).json).toEqual({ host: path })
    }
    const posted = await send(`${origin}/orders`, { headers: HEADERS, body: '{"item":1}' })
    expect(posted.json).toEqual({ host: '/orders', body: { item: 1 } })
    expect((await send(`${origin}/agents/ready`, { method: 'GET' })).json).toEqual({ ok: true, service: 'notes-mcp' })
  })
})

describe('after a parser', () => {
  const raw = (args) => `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":${args}}}`

  test.each([
    ['{"ratio":9007199254740993}', 'invalid_arguments'],
    ['{"ratio":1000000000000000001}', 'invalid_arguments'],
    ['{"ratio":12345678901234567890123}', 'invalid_arguments'],
    ['{"ratio":1e999}', 'invalid_arguments'],
    ['{"ratio":6.02e23}', undefined],
    ['{"ratio":0.30000000000000004,"text":"\\u00e9"}', undefined],
  ])('%s is never passed on altered', async (args, code) => {
    handle = afterParsers(express.json())
    const { result } = (await (await caller()).post(raw(args))).json
    expect(result._meta?.['lintel/error'].code).toBe(code)
    if (!code) expect(JSON.parse(result.structuredContent.json)).toEqual(JSON.parse(args))
  })

  test('a deep, an empty or an inflated body is refused for what it is', async () => {
    handle = afterParsers(express.json())
    const { post } = await caller()
    const codeOf = async (...request) => (await post(...request)).json.error.data.code
    expect(await codeOf('['.repeat(8000) + ']'.repeat(8000))).toBe('too_deep')
    expect(await codeOf('')).toBe('malformed_json')
    const inflating = gzipSync(JSON.stringify(rpc('ping', { pad: 'x'.repeat(maxBodyBytes) })))
    expect(await codeOf(inflating, { 'content-encoding': 'gzip' })).toBe('body_too_large')
  })

  test.each(['raw', 'text'])("express.%s()'s body is read", async (parser) => {
    handle = afterParsers(express[parser]({ type: '*/*' }))
    expect((await (await caller()).call('echo', { text: 'é' })).output).toEqual({ json: '{"text":"é"}' })
  })

  test('an upload whose bytes are lost is refused, not stored as something else', async () => {
    handle = afterParsers(express.json())
    const { call } = await caller()
    const { id, url } = (await call('keep_file', { action: 'await', contentType: 'application/json' })).output
    const put = () => send(url, { method: 'PUT', headers: HEADERS, body: '{ "a": 1.0 }' })
    expect((await put()).status).toBe(500)
    handle = afterParsers(express.raw({ type: '*/*' }))
    expect((await put()).status).toBe(204)
    expect((await call('keep_file', { action: 'read', text: id })).output.text).toBe('{ "a": 1.0 }')
  })

  test('a body that the host kept for itself is an error at once, and no timeout', async () => {
    const app = fastify().post('/agents/mcp', (request, reply) => lintel.node(request.raw, reply.hijack().raw))
    await app.ready()
    handle = app.routing
    expect((await (await caller()).ping()).json.error.data.code).toBe('internal')
  })
})

test("the host's cookies and headers stay on Lintel's replies", async () => {
  handle = afterParsers((_request, response, next) => {
    response.cookie('visitor', 'seen').vary('Accept-Language').set('x-host', 'yes')
    next()
  })
  const { headers } = await (await caller()).ping({ origin })
  expect(headers).toMatchObject({
    'set-cookie': ['visitor=seen; Path=/'],
    vary: 'Accept-Language, Origin',
    'x-host': 'yes',
  })

  await lintel.accounts.create('signs-in')
  const signedIn = await send((await lintel.accounts.link('signs-in')).url, { method: 'GET' })
  expect(signedIn.headers['set-cookie']).toEqual(['visitor=seen; Path=/', expect.stringContaining('session=')])
})

test("two in one app know nothing of each other's keys, and one at the root leaves the home page alone", async () => {
  handle = express().use(second.node, lintel.node, (_request, response) => response.json('home'))
  const [first, other] = [await caller(lintel), await caller(second)]
  expect([(await first.ping()).status, (await other.ping()).status]).toEqual([200, 200])
  expect((await wireTo(second.url, first.token, notes.definition).ping()).status).toBe(401)
  expect((await wireTo(lintel.url, other.token, notes.definition).ping()).status).toBe(401)
  expect((await send(origin, { method: 'GET' })).json).toBe('home')
})

test('with no next, another route is a 404', async () => {
  handle = lintel.node
  expect((await send(`${origin}/orders`)).json.error.message).toContain('POST /agents/mcp.')
  expect((await lintel.fetch(new Request(`${origin}/orders`))).status).toBe(404)
})

describe("the caller's address", () => {
  const ping = (of, token, options, headers) => {
    const init = { method: 'POST', headers: { ...HEADERS, authorization: `Bearer ${token}`, ...headers } }
    return of.fetch(new Request(of.url, { ...init, body: JSON.stringify(rpc('ping')) }), options)
  }

  test('is what a limit by address counts, and no header stands in for it', async () => {
    const { token } = await caller(second)
    const statuses = []
    for (const [index, address] of ['203.0.113.1', '::ffff:203.0.113.1', '203.0.113.1', '203.0.113.2'].entries()) {
      statuses.push((await ping(second, token, { address }, { 'x-forwarded-for': `198.51.100.${index}` })).status)
    }
    expect(statuses).toEqual([200, 200, 429, 200])
  })

  test('is needed by such a spec, and by no other', async () => {
    await expect(ping(second, (await caller(second)).token)).rejects.toThrow('give lintel.fetch { address }')
    await expect(ping(second, 'any', { address: '10.0.0.1, 10.0.0.2' })).rejects.toThrow('must be one IP address')
    expect((await ping(lintel, (await caller()).token)).status).toBe(200)
  })
})

test('it handles no signals', () => {
  expect(SIGNALS.map((name) => process.listenerCount(name))).toEqual(listenersBefore)
})

test.each([
  [{ publicUrl: undefined }, 'Give it publicUrl'],
  [{ databaseURL: 'postgres://db/notes' }, 'There is no option "databaseURL". Did you mean databaseUrl?'],
  [{ basePath: '/agents' }, 'There is no option "basePath"'],
  [{ port: 3000 }, 'takes no port'],
  [{ allowedOrigins: 'https://app.example.com' }, 'allowedOrigins must be an array of strings'],
  [{ trustedProxies: true }, 'trustedProxies must be an array of strings'],
])('the options %o are refused', async (options, message) => {
  await expect(createLintel(notes, { publicUrl: origin, ...options })).rejects.toThrow(message)
})

test('fetch says what it takes', async () => {
  await expect(lintel.fetch({ url: '/agents/mcp', headers: {} })).rejects.toThrow('use lintel.node')
})

test('over HTTP/2 a call is answered, and hanging up cancels one', async () => {
  const overHttp2 = createHttp2Server(lintel.node)
  await once(overHttp2.listen(0, '127.0.0.1'), 'listening')
  const session = connect(`http://127.0.0.1:${overHttp2.address().port}`)
  onTestFinished(() => {
    session.destroy()
    overHttp2.close()
  })
  const authorization = `Bearer ${(await caller()).token}`
  const post = (message, headers) =>
    session
      .request({ ':method': 'POST', ':path': '/agents/mcp', ...HEADERS, authorization, ...headers })
      .end(JSON.stringify(message))
  expect(await json(post(rpc('ping')))).toEqual({ jsonrpc: '2.0', id: 1, result: {} })

  const [name, { step, reached, open }] = [crypto.randomUUID(), gate()]
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': MODERN_REVISION,
    'io.modelcontextprotocol/clientCapabilities': {},
  }
  const stream = post(
    rpc('tools/call', {
      name: 'buy_note',
      arguments: { price: 1, maxCredits: 1, before: [`watch:${name}`, step] },
      _meta,
    }),
    { 'mcp-protocol-version': MODERN_REVISION, 'mcp-method': 'tools/call', 'mcp-name': 'buy_note' },
  )
  await reached
  stream.destroy()
  await expect.poll(() => probes.aborted, { timeout: 3000 }).toContain(name)
  open()
})

test('close lets a call finish, and refuses what comes meanwhile and later', async () => {
  handle = lintel.node
  const { post, ping } = await caller()
  const { step, reached, open } = gate()
  const running = post(toolCall('buy_note', { price: 1, maxCredits: 1, before: [step] }))
  await reached
  const closing = lintel.close()
  expect((await ping()).status).toBe(503)
  open()
  expect((await running).json.result.structuredContent).toHaveProperty('noteId')
  await closing
  expect((await ping()).headers).toHaveProperty('retry-after')
})
