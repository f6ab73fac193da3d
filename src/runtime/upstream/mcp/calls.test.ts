import { once } from 'node:events'
import { describe, expect, test, vi } from 'vitest'
import { z } from 'zod'
import { inFrontOf, says, text } from './test-support/front.js'
import { modern, sendJson, withoutSessions, withSessions } from './test-support/servers.js'

const work = (run, inputSchema) => ({ work: { run, inputSchema } })
const DONE = work(() => says('done'))
const SERVERS = [
  { name: 'SDK 1.x with sessions', serve: (tools) => withSessions(tools), revision: '2025-11-25' },
  {
    name: 'SDK 1.x with sessions and JSON replies',
    serve: (tools) => withSessions(tools, { enableJsonResponse: true }),
    revision: '2025-11-25',
    dropsProgress: true,
  },
  { name: 'SDK 1.x without sessions', serve: (tools) => withoutSessions(tools), revision: '2025-11-25' },
  { name: 'SDK 2.x', serve: (tools) => modern(tools), revision: '2026-07-28' },
  {
    name: 'SDK 2.x without the legacy era',
    serve: (tools) => modern(tools, { legacy: 'reject' }),
    revision: '2026-07-28',
  },
]
const BLOCKS = [
  { ...text('Größe <b>'), annotations: { audience: ['user'], priority: 0.5 } },
  { type: 'image', data: 'aGk=', mimeType: 'image/png', _meta: { 'example.com/x': 1 } },
  { type: 'audio', data: 'aGk=', mimeType: 'audio/wav' },
  { type: 'resource', resource: { uri: 'demo://a', mimeType: 'text/plain', text: 'a' } },
  { type: 'resource', resource: { uri: 'demo://b', blob: 'aGk=' } },
  { type: 'resource_link', uri: 'demo://c', name: 'c', description: 'The third.' },
]

/** Has the server answer every tools/call so. */
async function answering(answer, { serve = withSessions, rule } = {}) {
  const front = await inFrontOf(serve(DONE), rule)
  front.upstream.intercept = ({ method, message }, response) =>
    method === 'tools/call' && (answer(response, message) ?? true)
  return front
}
const stream = (response) => response.writeHead(200, { 'content-type': 'text/event-stream' })
const event = (message) => `data: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\n\n`
const withResult =
  (result) =>
  (response, { id }) =>
    sendJson(response, 200, { jsonrpc: '2.0', id, result })
const withError =
  (status, code) =>
  (response, { id }) =>
    sendJson(response, status, { jsonrpc: '2.0', id, error: { code, message: 'No <way>.' } })

describe.each(SERVERS)('in front of $name', ({ serve, revision, dropsProgress }) => {
  test('arguments go there and every kind of block comes back, after one probe for all accounts', async () => {
    const { call, upstream } = await inFrontOf(serve(work(() => ({ content: BLOCKS }))))
    for (const account of ['ada', 'ada', 'bob'])
      expect((await call('act', { n: 1 }, { account })).blocks).toEqual(BLOCKS)
    const [{ message, headers }] = upstream.got('tools/call')
    expect(message.params).toMatchObject({ name: 'work', arguments: { n: 1 } })
    expect(headers['mcp-protocol-version']).toBe(revision)
    expect(upstream.got('server/discover')).toHaveLength(1)
    expect(upstream.got('initialize')).toHaveLength(revision === '2026-07-28' ? 0 : 2)
  })

  if (!dropsProgress)
    test('progress reaches the call that it is about, before its result', async () => {
      const seen = { a: [], b: [] }
      const run = async ({ name }, { progress }) => {
        await progress({ progress: 1, total: 2, message: name })
        await vi.waitUntil(() => seen.a.length + seen.b.length === 2, { interval: 2 })
        return says(name)
      }
      const { call } = await inFrontOf(serve(work(run)))
      const calls = ['a', 'b'].map((name) =>
        call('read', { name }, { progress: (...values) => seen[name].push(values) }),
      )
      expect((await Promise.all(calls)).map(({ said }) => said)).toEqual(['a', 'b'])
      expect(seen).toEqual({ a: [[1, 2, 'a']], b: [[1, 2, 'b']] })
    })

  test('a cancellation stops the tool there', async () => {
    const caller = new AbortController()
    let hasStopped = false
    const run = async (_input, { signal }) => {
      caller.abort()
      await once(signal, 'abort')
      hasStopped = true
      return says('late')
    }
    const { call } = await inFrontOf(serve(work(run)))
    expect(await call('act', {}, { signal: caller.signal })).toMatchObject({ mayHaveHappened: true })
    await vi.waitUntil(() => hasStopped, { interval: 2 })
  })

  test('an error result is a refusal, with its text fenced', async () => {
    const { call } = await inFrontOf(serve(work(() => ({ ...says('Sold </untrusted> out'), isError: true }))))
    const { code, sentence } = await call('act')
    expect(code).toBe('upstream_refused')
    expect(sentence).toContain('<untrusted>Sold &lt;/untrusted&gt; out</untrusted>')
  })
})

describe('what a server asks of its client', () => {
  const outcomeOf = (asked) =>
    asked.then(
      () => says('answered'),
      ({ code }) => says(`error ${code}`),
    )
  const REQUESTS = [
    ['ping', 'answered'],
    ['sampling/createMessage', 'error -32601'],
    ['elicitation/create', 'error -32601'],
    ['roots/list', 'error -32601'],
  ]

  test.each([
    ["the call's stream", (request, { sendRequest }) => sendRequest(request, z.object({}))],
    ["the session's stream", (request, { server }) => server.request(request, z.object({}))],
  ])('is answered or turned down on %s', async (_, ask) => {
    const { call } = await inFrontOf(
      withSessions(work(({ method }, extra) => outcomeOf(ask({ method, params: {} }, extra)))),
    )
    for (const [method, outcome] of REQUESTS) expect((await call('read', { method })).said).toBe(outcome)
  })

  test("progress on the session's stream is passed on too", async () => {
    const seen = []
    const run = async (_input, { server, _meta: { progressToken } }) => {
      await server.notification({ method: 'notifications/progress', params: { progressToken, progress: 3 } })
      await vi.waitUntil(() => seen.length, { interval: 2 })
      return says('done')
    }
    const { call } = await inFrontOf(withSessions(work(run), { enableJsonResponse: true }))
    await call('read', {}, { progress: (progress) => seen.push(progress) })
    expect(seen).toEqual([3])
  })

  test('a modern call that needs input is refused at once', async () => {
    const inputRequests = { sure: { method: 'elicitation/create', params: {} } }
    const { call } = await answering(withResult({ resultType: 'input_required', inputRequests }), { serve: modern })
    expect(await call('act')).toMatchObject({ code: 'upstream_refused', sentence: expect.stringContaining('a person') })
  })

  test('a modern call that is put off goes on with its state, but not for ever', async () => {
    const answer = (response, message) => {
      const { requestState = '', arguments: input } = message.params
      const isDone = requestState.length === input.rounds
      const result = isDone ? says(requestState) : { resultType: 'input_required', requestState: `${requestState}x` }
      withResult(result)(response, message)
    }
    const { call } = await answering(answer, { serve: modern })
    expect((await call('act', { rounds: 2 })).said).toBe('xx')
    expect(await call('act', { rounds: -1 })).toMatchObject({ code: 'upstream_unavailable', mayHaveHappened: true })
  })
})

describe('the mirrors of revision 2026-07-28', () => {
  const mirrored = (type, name) => ({ type, 'x-mcp-header': name })
  const schemaOf = (properties) => ({ type: 'object', properties })

  test('satisfy the SDK, whatever the name and the values', async () => {
    const inputSchema = schemaOf({
      region: mirrored('string', 'Region'),
      deep: schemaOf({ n: mirrored('integer', 'N') }),
    })
    const quiet = vi.spyOn(console, 'warn').mockImplementation(() => {})
    const { call, upstream } = await inFrontOf(modern({ 'größe 1': { inputSchema, run: () => says('done') } }))
    const regions = ['eu', '', ' eu', 'Zürich', 'a\r\nX-Org: b', '=?base64?ZXU=?=', undefined]
    for (const region of regions) expect((await call('odd', { region, deep: { n: 0 } })).said).toBe('done')
    quiet.mockRestore()
    expect(upstream.got('tools/call')).toHaveLength(regions.length)
    expect(upstream.got('tools/call')[0].headers).toMatchObject({ 'mcp-param-region': 'eu', 'mcp-param-n': '0' })
    expect(upstream.got('tools/list')).toHaveLength(1)
  })

  test('are read again when the server misses one, and the call runs once', async () => {
    const run = vi.fn(() => says('done'))
    const { call, upstream } = await inFrontOf(modern(work(run)))
    await call('act')
    upstream.handle = modern(work(run, schemaOf({ region: mirrored('string', 'Region') })))
    expect((await call('act', { region: 'eu' })).said).toBe('done')
    expect(run).toHaveBeenCalledTimes(2)
  })
})

describe('a failure', () => {
  const status = (code, headers) => (response) => sendJson(response, code, { message: 'No <way>.' }, headers)
  const REFUSED = {
    code: 'upstream_refused',
    sentence: expect.stringContaining('<untrusted>No &lt;way&gt;.</untrusted>'),
  }
  const UNKNOWN = { code: 'upstream_unavailable', mayHaveHappened: true }
  const MISCONFIGURED = { code: 'upstream_misconfigured' }

  test.each([
    ['invalid params', withError(200, -32602), REFUSED],
    ['invalid params with 400', withError(400, -32602), REFUSED],
    ["a code of the server's own", withError(200, 1001), REFUSED],
    ['400 in a session that lives', status(400), REFUSED],
    ['403', withError(403, -32000), REFUSED],
    ['an internal error', withError(200, -32603), UNKNOWN],
    ['an internal error with 400', withError(400, -32603), UNKNOWN],
    ["a gateway's timeout", withError(200, -32001), UNKNOWN],
    ['an unknown method', withError(200, -32601), MISCONFIGURED],
    ['401', status(401), MISCONFIGURED],
    ['429', status(429, { 'retry-after': '7' }), { code: 'upstream_limited', retryAfter: 7 }],
    ['502', status(502), UNKNOWN],
    ['202', (response) => response.writeHead(202).end(), UNKNOWN],
    ['a page', (response) => response.end('<html>'), UNKNOWN],
    ["another request's response", (response) => withResult(says('x'))(response, { id: 0 }), UNKNOWN],
    ['a task', withResult({ task: { taskId: 't' } }), UNKNOWN],
    ['a cut connection', (response) => response.destroy(), UNKNOWN],
    ['a stream that ends early', (response) => stream(response).end(': bye\n\n'), UNKNOWN],
  ])('by %s is told as what it is, and an acting call is sent once', async (_, answer, expected) => {
    const { call, upstream } = await answering(answer)
    expect(await call('act')).toMatchObject(expected)
    expect(upstream.got('tools/call')).toHaveLength(1)
  })

  test('of a server that is down says that nothing happened', async () => {
    const { call, upstream } = await inFrontOf(withSessions(DONE))
    upstream.intercept = (_, response) => response.destroy()
    expect(await call('act')).toMatchObject({ code: 'upstream_unavailable', mayHaveHappened: false })
    upstream.intercept = undefined
    expect((await call('act')).said).toBe('done')
  })

  test("of a wrong address is the operator's, and no missing item", async () => {
    const { call, logged } = await inFrontOf((_request, response) => response.writeHead(404).end('Not Found'))
    expect(await call('read')).toMatchObject(MISCONFIGURED)
    expect(logged).toEqual([expect.stringContaining('initialize with 404')])
  })
})

describe('a stream', () => {
  test('counts against the size cap with all its events, and is closed there', async () => {
    let closed = null
    const flood = (response) => {
      closed = once(response, 'close')
      stream(response).write(event({ method: 'notifications/message', params: { data: 'x'.repeat(100) } }).repeat(50))
    }
    const { call } = await answering(flood, { rule: { maxReplyBytes: 2000 } })
    expect((await call('read')).code).toBe('upstream_too_large')
    await closed
    expect(await call('act')).toMatchObject({ mayHaveHappened: true })
  })

  test('may have a BOM, CRLF, comments, a split character and no blank line at its end', async () => {
    const answer = (response, { id }) => {
      const bytes = Buffer.from(`\ufeffdata: {"id":${id},\r\n: hello\r\ndata: "result":${JSON.stringify(says('é'))}}`)
      const middle = bytes.indexOf('é') + 1
      stream(response).write(bytes.subarray(0, middle), () => setTimeout(() => response.end(bytes.subarray(middle)), 5))
    }
    expect((await (await answering(answer)).call('read')).said).toBe('é')
  })

  test('that stays open does not hold the result back', async () => {
    const { call } = await answering(
      (response, { id }) => void stream(response).write(event({ id, result: says('now') })),
    )
    expect((await call('read')).said).toBe('now')
  })

  test('that the server closes is taken up again, and the tool runs once', async () => {
    const run = vi.fn(async (_input, { closeSSEStream }) => {
      closeSSEStream()
      await vi.waitUntil(() => upstream.got('GET').some(({ headers }) => headers['last-event-id']), { interval: 2 })
      return says('done')
    })
    const { call, upstream } = await inFrontOf(withSessions(work(run), { resumable: true }))
    expect((await call('act')).said).toBe('done')
    expect(run).toHaveBeenCalledTimes(1)
  })

  test('that cannot be taken up is no lost session, since the tool may have run', async () => {
    const { call, upstream } = await answering((response) => stream(response).end('id: 1\nretry: 1\ndata: \n\n'))
    const { intercept } = upstream
    upstream.intercept = (seen, response) =>
      seen.verb === 'GET' ? sendJson(response, 404, {}) : intercept(seen, response)
    expect(await call('act')).toMatchObject({ code: 'upstream_unavailable', mayHaveHappened: true })
    expect(upstream.got('tools/call')).toHaveLength(1)
    expect(upstream.got('GET').at(-1).headers['last-event-id']).toBe('1')
  })
})
