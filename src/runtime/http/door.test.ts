import { once } from 'node:events'
import { connect } from 'node:net'
import fc from 'fast-check'
import { beforeAll, describe, expect, test } from 'vitest'
import { gate, useNotesServer } from '../../test-support/notes.js'
import { rpc, send, toolCall } from '../../test-support/wire.js'

const APP = 'https://app.example.com'
const CHALLENGE = 'Bearer resource_metadata="https://mcp.example.com/.well-known/oauth-protected-resource/mcp"'
const CAP = 16 * 1024
const server = useNotesServer({
  overlay: { http: { bodyTimeout: '1s', maxInFlight: 8 } },
  settings: { publicUrl: 'https://mcp.example.com', allowedOrigins: [`${APP}/`], trustedProxies: ['127.0.0.1'] },
})
let caller = null
beforeAll(async () => {
  caller = await server.caller()
})

const pingOfSize = (size) => JSON.stringify(rpc('ping')).padEnd(size)
const chunked = (text) => (request) => {
  request.write(text.slice(0, 100))
  request.end(text.slice(100))
}
const codeOf = ({ status, json }) => [status, json?.error?.data.code]

test('refusals come in their order', async () => {
  const { token } = await server.key(caller.account, { scopes: [] })
  const request = {
    method: 'PUT',
    body: '{'.padEnd(CAP + 1),
    headers: {
      origin: 'https://evil.example',
      host: 'evil.example',
      accept: 'text/html',
      'content-type': 'text/plain',
    },
  }
  const mends = [
    [403, 'forbidden_origin', () => Object.assign(request.headers, { origin: APP })],
    [403, 'forbidden_host', () => Object.assign(request.headers, { host: 'mcp.example.com' })],
    [405, 'method_not_allowed', () => Object.assign(request, { method: 'POST' })],
    [401, 'unauthorized', () => Object.assign(request.headers, { authorization: 'Bearer unknown' })],
    [406, 'not_acceptable', () => Object.assign(request.headers, { accept: '*/*' })],
    [415, 'unsupported_media_type', () => Object.assign(request.headers, { 'content-type': 'application/json' })],
    [413, 'body_too_large', () => Object.assign(request, { body: chunked(request.body) })],
    [401, 'unauthorized', () => Object.assign(request.headers, { authorization: `Bearer ${token}` })],
    [413, 'body_too_large', () => Object.assign(request, { body: '{' })],
    [400, 'malformed_json', () => Object.assign(request, { body: JSON.stringify(toolCall('echo')) })],
    [403, 'insufficient_scope', () => Object.assign(request.headers, { authorization: `Bearer ${caller.token}` })],
    [200, undefined, () => {}],
  ]
  for (const [status, code, mend] of mends) {
    expect(codeOf(await send(server.url, request))).toEqual([status, code])
    mend()
  }
})

test.each([
  ['*/*', 200],
  [undefined, 200],
  ['APPLICATION/JSON, Text/Event-Stream', 200],
  ['application/json;q=0.9, text/event-stream;q=0.1', 200],
  ['application/json; charset=utf-8, text/*', 200],
  ['application/json', 406],
  ['text/event-stream', 406],
  ['*/*, text/event-stream;q=0', 406],
])('Accept: %s is %i', async (accept, status) => {
  expect((await caller.ping({ accept })).status).toBe(status)
})

test('a charset and a lower-case scheme are accepted', async () => {
  const headers = { 'content-type': 'Application/JSON; charset=utf-8', authorization: `bearer ${caller.token}` }
  expect((await caller.ping(headers)).status).toBe(200)
  expect((await caller.ping({ 'content-type': 'application/jsonx' })).status).toBe(415)
})

test.each(['GET', 'HEAD', 'DELETE'])(
  '%s is 405 with Allow, and with the challenge if it has no key',
  async (method) => {
    const answerTo = async (headers) => {
      const reply = await send(server.url, { method, headers })
      return [reply.status, reply.headers.allow, reply.headers['www-authenticate']]
    }
    expect(await answerTo({ accept: 'text/event-stream' })).toEqual([405, 'POST', CHALLENGE])
    expect(await answerTo({ authorization: `Bearer ${caller.token}` })).toEqual([405, 'POST', undefined])
  },
)

test.each([
  ['no headers and no body', {}, undefined],
  ['no Content-Type', { accept: '*/*' }, '{}'],
  ['a form', { 'content-type': 'application/x-www-form-urlencoded' }, 'a=b'],
  ['Accept: application/json', { accept: 'application/json', 'content-type': 'application/json' }, '{}'],
  ['a body over the cap', { 'content-type': 'application/json' }, pingOfSize(CAP + 1)],
  ['an empty Authorization', { authorization: '' }, '{}'],
])('a POST without a key and with %s gets the challenge, which names the public URL', async (_name, headers, body) => {
  const reply = await send(server.url, { method: 'POST', headers, body })
  expect([reply.status, reply.headers['www-authenticate']]).toEqual([401, CHALLENGE])
})

test('a trusted proxy may rewrite Host', async () => {
  expect((await caller.ping({ host: 'app:3000', 'x-forwarded-host': 'mcp.example.com' })).status).toBe(200)
  expect((await caller.ping({ 'x-forwarded-host': 'evil.example' })).status).toBe(403)
})

describe('CORS', () => {
  test('a preflight needs no credential, and a refusal can be read', async () => {
    const preflight = await send(server.url, { method: 'OPTIONS', headers: { origin: APP } })
    expect(preflight.status).toBe(204)
    expect(preflight.headers['access-control-allow-headers']).toMatch(/Authorization.*MCP-Protocol-Version.*Mcp-Name/)
    const refused = await server.wire().ping({ origin: APP })
    expect(refused.status).toBe(401)
    expect(refused.headers).toMatchObject({
      'access-control-allow-origin': APP,
      'access-control-expose-headers': 'WWW-Authenticate, Retry-After',
      vary: 'Origin',
    })
  })

  test.each(['null', '', `${APP}:8443`, `${APP}.evil.example`, 'http://localhost'])(
    'Origin "%s" is foreign',
    async (origin) => {
      const reply = await caller.ping({ origin })
      expect([reply.status, reply.headers['access-control-allow-origin']]).toEqual([403, undefined])
    },
  )
})

describe('the body', () => {
  test('exactly the cap passes and one byte more does not, sized or chunked', async () => {
    for (const shape of [(text) => text, chunked]) {
      expect((await caller.post(shape(pingOfSize(CAP)))).status).toBe(200)
      const over = await caller.post(shape(pingOfSize(CAP + 1)))
      expect(over.status).toBe(413)
      expect(over.json.error.message).toContain('16 KiB')
    }
  })

  test('one that never ends is refused at the cap, and later cut off', async () => {
    let closed = Promise.resolve()
    const reply = await caller.post((request) => {
      closed = once(request, 'socket').then(([socket]) => new Promise((resolve) => socket.on('close', resolve)))
      const feeding = setInterval(() => request.write(' '.repeat(CAP)), 5)
      closed.then(() => clearInterval(feeding))
    })
    expect(reply.status).toBe(413)
    await closed
  })

  test('one that stalls is 408', async () => {
    expect(codeOf(await caller.post((request) => request.write('{')))).toEqual([408, 'body_timeout'])
  })

  test('headers that stall are cut off', async () => {
    const socket = connect(Number(new URL(server.url).port), '127.0.0.1')
    socket.write('POST /mcp HTTP/1.1\r\n')
    expect(String(await once(socket, 'data'))).toContain('408')
    socket.destroy()
  })

  test('nesting passes at the depth and is 400 past it', async () => {
    const nested = (depth) =>
      `{"jsonrpc":"2.0","id":1,"method":"ping","params":{"a":${'['.repeat(depth - 2)}${']'.repeat(depth - 2)}}}`
    expect((await caller.post(nested(32))).status).toBe(200)
    expect(codeOf(await caller.post(nested(33)))).toEqual([400, 'too_deep'])
    expect(codeOf(await caller.post(nested(8000)))).toEqual([400, 'too_deep'])
  })

  test('a BOM is ignored, and bytes that are not UTF-8 are 400', async () => {
    expect((await caller.post(`\ufeff${pingOfSize(0)}`)).status).toBe(200)
    expect(codeOf(await caller.post(Buffer.from('{"a":"\xff"}', 'latin1')))).toEqual([400, 'malformed_json'])
  })

  test('no body gives a 5xx or an internal error', async () => {
    const value = fc.jsonValue({ maxDepth: 3, stringUnit: 'binary' })
    const oddText = fc.constantFrom('\u0000', '\ud800', '__proto__', 'constructor', '', '1e999', '[[]]')
    const field = fc.oneof(fc.constantFrom('text', 'count', 'tags', 'noteId', 'others', 'labels', 'ticketId'), oddText)
    const params = fc.record(
      {
        name: fc.oneof(fc.constantFrom('echo', 'get_note', 'get_ticket', 'list_notes'), oddText, value),
        arguments: fc.oneof(fc.dictionary(field, fc.oneof(value, oddText, fc.array(oddText)), { maxKeys: 3 }), value),
        _meta: fc.oneof(value, fc.record({ progressToken: value })),
      },
      { requiredKeys: ['name'] },
    )
    const message = fc.record({
      jsonrpc: fc.constant('2.0'),
      id: fc.oneof({ weight: 5, arbitrary: fc.integer() }, { weight: 1, arbitrary: fc.oneof(value, oddText) }),
      method: fc.oneof(
        { weight: 5, arbitrary: fc.constant('tools/call') },
        { weight: 1, arbitrary: fc.oneof(value, fc.constant('initialize')) },
      ),
      params,
    })
    const body = fc.oneof(fc.uint8Array(), fc.json(), message, message, fc.array(message, { maxLength: 3 }))
    await fc.assert(
      fc.asyncProperty(body, async (sent) => {
        const { status, text } = await caller.post(sent)
        expect(status).toBeLessThan(500)
        expect(text).not.toContain('"code":"internal"')
      }),
      { seed: 20_250_326, numRuns: 400 },
    )
  })
})

test('past its half of maxInFlight an account is refused, another is not, and nothing is left counted', async () => {
  const gates = Array.from({ length: 4 }, gate)
  const calls = []
  for (const { step, reached } of gates) {
    calls.push(caller.call('inspect', { script: [step] }))
    await reached
  }
  const refused = await caller.ping()
  expect((await (await server.caller()).ping()).status).toBe(200)
  for (const { open } of gates) open()
  await Promise.all(calls)
  expect([...codeOf(refused), refused.headers['retry-after']]).toEqual([503, 'overloaded', '2'])
  expect(server.runtime.places.inFlight).toBe(0)
})

test('health, readiness and the contract need no key, and show the numbers in force', async () => {
  const get = (path) => send(server.origin + path, { method: 'GET', headers: { host: 'anything.internal' } })
  expect((await get('/health')).text).toBe('{"ok":true,"service":"notes-mcp"}')
  expect((await get('/ready')).status).toBe(200)
  expect((await get('/.well-known/lintel-contract.json')).json.http.maxBodyBytes).toBe(CAP)
  expect(codeOf(await get('/nothing'))).toEqual([404, 'route_not_found'])
})
