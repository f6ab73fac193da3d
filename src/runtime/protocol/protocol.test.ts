import { beforeAll, describe, expect, test } from 'vitest'
import { gate, probes, useNotesServer } from '../../test-support/notes.js'
import { rpc, toolCall } from '../../test-support/wire.js'

const MODERN = '2026-07-28'
const META = { 'io.modelcontextprotocol/protocolVersion': MODERN, 'io.modelcontextprotocol/clientCapabilities': {} }
const NOTIFICATION = { jsonrpc: '2.0', method: 'notifications/initialized' }

const server = useNotesServer({ overlay: { http: { accept: 'lenient', oauth: false } } })
let caller = null
beforeAll(async () => {
  caller = await server.caller()
})

const errorOf = ({ status, json }) => [status, json.error?.code]
const modernHeaders = (method, name) => ({ 'mcp-protocol-version': MODERN, 'mcp-method': method, 'mcp-name': name })
const modern = (method, params = {}, headers = {}) =>
  caller.post(rpc(method, { _meta: META, ...params }, 0), { ...modernHeaders(method, params.name), ...headers })

describe('the legacy revisions', () => {
  test.each([
    ['2024-11-05', '2024-11-05'],
    ['2025-03-26', '2025-03-26'],
    ['2025-06-18', '2025-06-18'],
    ['2025-11-25', '2025-11-25'],
    [MODERN, '2025-11-25'],
    ['1999-01-01', '2025-11-25'],
  ])('initialize with %s gives %s', async (asked, protocolVersion) => {
    const { json } = await caller.post(rpc('initialize', { protocolVersion: asked }))
    expect(json.result).toEqual({
      protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: 'notes-mcp', version: '1.2.3' },
      instructions: 'Keep notes.',
    })
  })

  test('ping is empty, and id 0 is an id', async () => {
    expect((await caller.post(rpc('ping', undefined, 0))).json).toEqual({ jsonrpc: '2.0', id: 0, result: {} })
  })

  test('null params are absent', async () => {
    expect((await caller.post(rpc('ping', null))).json.result).toEqual({})
    expect((await caller.post(rpc('tools/list', null))).json.result.tools[0].name).toBe('echo')
    expect((await caller.post({ ...NOTIFICATION, params: null })).status).toBe(202)
    expect(errorOf(await caller.post(rpc('tools/call', null)))).toEqual([200, -32602])
    const nulls = rpc('tools/call', { name: 'echo', arguments: null, _meta: null })
    expect((await caller.post(nulls)).json.result.isError).toBeUndefined()
  })

  test('notifications and responses are 202 and run nothing', async () => {
    const silentCall = { ...toolCall('create_note', { text: 'silent' }), id: undefined }
    for (const message of [NOTIFICATION, silentCall, { jsonrpc: '2.0', id: 4, result: {} }]) {
      expect(await caller.post(message)).toMatchObject({ status: 202, text: '' })
    }
    expect((await caller.call('list_notes')).output.notes).toEqual([])
  })

  test.each([
    ['an unknown method', rpc('resources/unheard-of'), -32601],
    ['server/discover', rpc('server/discover'), -32601],
    ['an unknown tool', toolCall('toString'), -32602],
    ['a call with no name', rpc('tools/call', {}), -32602],
    ['arguments that are a list', rpc('tools/call', { name: 'echo', arguments: [] }), -32602],
    ['a cursor', rpc('tools/list', { cursor: 'x' }), -32602],
  ])('%s is a JSON-RPC error in a 200', async (_name, message, code) => {
    expect(errorOf(await caller.post(message))).toEqual([200, code])
  })

  test('an unknown version header is 400, with the id and what is supported', async () => {
    const reply = await caller.ping({ 'mcp-protocol-version': '2023-01-01' })
    expect(reply.json).toMatchObject({ id: 1, error: { code: -32022, data: { requested: '2023-01-01' } } })
    expect(reply.json.error.data.supported).toContain('2025-06-18')
  })

  test.each([
    [5],
    [null],
    [{}],
    [{ ...rpc('ping'), jsonrpc: '1.0' }],
    [rpc('ping', [], 1)],
    [rpc('ping', {}, null)],
    [rpc('ping', {}, 1.5)],
  ])('%j is no message', async (value) => {
    const reply = await caller.post(JSON.stringify(value))
    expect(errorOf(reply)).toEqual([400, -32600])
    expect(reply.json.id).not.toBeNull()
  })
})

describe('the modern revision', () => {
  test('results carry their type, the server and cache hints', async () => {
    const discovered = (await modern('server/discover')).json.result
    expect(discovered).toMatchObject({
      supportedVersions: [MODERN],
      capabilities: { tools: {}, resources: {}, prompts: {} },
      resultType: 'complete',
      ttlMs: 0,
      cacheScope: 'public',
    })
    expect((await modern('tools/list')).json.result).toMatchObject({ resultType: 'complete', cacheScope: 'public' })
    const refused = (await modern('tools/call', { name: 'get_note' })).json.result
    expect(Object.keys(refused._meta)).toEqual(['lintel/error', 'io.modelcontextprotocol/serverInfo'])
  })

  test('a resource or a prompt is unknown, as the lists that it declares are empty', async () => {
    expect(errorOf(await modern('prompts/get', { name: 'a' }))).toEqual([200, -32602])
    expect(errorOf(await modern('resources/read', { uri: 'a:b' }, { 'mcp-name': 'a:b' }))).toEqual([200, -32602])
  })

  test.each(['ping', 'initialize', 'logging/setLevel'])('%s is 404', async (method) => {
    const reply = await modern(method)
    expect([...errorOf(reply), reply.json.id]).toEqual([404, -32601, 0])
  })

  test.each([
    ['no _meta', { _meta: undefined }, {}, -32602],
    ['no capabilities', { _meta: { 'io.modelcontextprotocol/protocolVersion': MODERN } }, {}, -32602],
    ['no version header', {}, { 'mcp-protocol-version': undefined }, -32020],
    ['another method header', {}, { 'mcp-method': 'tools/list' }, -32020],
    ['no name header', {}, { 'mcp-name': undefined }, -32020],
    ['a name in another case', {}, { 'mcp-name': 'ECHO' }, -32020],
    [
      'a later version',
      { _meta: { ...META, 'io.modelcontextprotocol/protocolVersion': '2099-01-01' } },
      { 'mcp-protocol-version': '2099-01-01' },
      -32022,
    ],
  ])('%s is 400', async (_name, params, headers, code) => {
    expect(errorOf(await modern('tools/call', { name: 'echo', ...params }, headers))).toEqual([400, code])
  })

  test('a Base64 name header is decoded', async () => {
    expect((await modern('tools/call', { name: 'echo' }, { 'mcp-name': '=?base64?ZWNobw==?=' })).status).toBe(200)
  })
})

test.each([
  ['resources/list', 'resources'],
  ['resources/templates/list', 'resourceTemplates'],
  ['prompts/list', 'prompts'],
])('%s is an empty list in both eras', async (method, field) => {
  expect((await caller.post(rpc(method))).json.result).toEqual({ [field]: [] })
  expect((await modern(method)).json.result).toMatchObject({ [field]: [], resultType: 'complete', ttlMs: 0 })
})

describe('batches', () => {
  test('each request gets one answer, in order', async () => {
    const { json } = await caller.post([
      toolCall('echo', {}, 'a'),
      NOTIFICATION,
      rpc('nothing', {}, 2),
      rpc('ping', {}, 3),
    ])
    expect(json.map((answer) => [answer.id, 'result' in answer])).toEqual([
      ['a', true],
      [2, false],
      [3, true],
    ])
    expect((await caller.post([NOTIFICATION])).status).toBe(202)
  })

  test('ten pass and eleven do not', async () => {
    const pings = (length) => Array.from({ length }, (_, id) => rpc('ping', {}, id))
    expect((await caller.post(pings(10))).json).toHaveLength(10)
    expect((await caller.post(pings(11))).json.error.message).toMatch(/11 messages.*10/)
  })

  test.each([
    ['nothing', [], {}],
    ['initialize', [rpc('initialize', {})], {}],
    ['a modern message', [rpc('tools/list', { _meta: META })], {}],
    ['a modern header', [rpc('ping')], { 'mcp-protocol-version': MODERN }],
    ['something that is no message', [rpc('ping'), 7], {}],
  ])('one with %s is 400', async (_name, batch, headers) => {
    expect(errorOf(await caller.post(batch, headers))).toEqual([400, -32600])
  })
})

describe('progress', () => {
  const withProgress = (script) =>
    rpc('tools/call', { name: 'inspect', arguments: { script }, _meta: { progressToken: 0 } })

  test('is streamed, rising, with the answer last', async () => {
    const { headers, text } = await caller.post(withProgress(['progress:1', 'progress:1', 'progress:0', 'progress:9']))
    expect(headers).toMatchObject({ 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' })
    const events = [...text.matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data))
    expect(events.map((event) => event.params?.progress ?? event.result.content[0].text)).toEqual([1, 9, 'done'])
    expect(events[0].params).toEqual({ progressToken: 0, progress: 1, total: 100, message: 'at 1' })
  })

  test('is left out for a lenient caller that takes only JSON, or that sent no token', async () => {
    expect((await caller.post(withProgress(['progress:1']), { accept: 'application/json' })).json.id).toBe(1)
    expect((await caller.call('inspect', { script: ['progress:1'] })).sentence).toBe('done')
  })
})

describe('hanging up', () => {
  async function hangUp(text, meta, headers) {
    const { step, reached, open } = gate()
    const message = rpc('tools/call', {
      name: 'create_note',
      arguments: { text, script: [`watch:${text}`, step] },
      _meta: meta,
    })
    let request = null
    const reply = caller.post((outgoing) => {
      request = outgoing.end(JSON.stringify(message))
    }, headers)
    await reached
    request.destroy()
    await expect(reply).rejects.toThrow()
    return open
  }
  const texts = async () => (await caller.call('list_notes')).output.notes.map((note) => note.text)

  test('cancels a modern call, and what it wrote is rolled back', async () => {
    const open = await hangUp('modern', META, modernHeaders('tools/call', 'create_note'))
    await expect.poll(() => probes.aborted, { timeout: 5000 }).toContain('modern')
    open()
    expect(await texts()).not.toContain('modern')
  })

  test('lets a legacy call finish', async () => {
    const open = await hangUp('legacy')
    setTimeout(open, 100)
    await expect.poll(texts, { timeout: 5000 }).toContain('legacy')
    expect(probes.aborted).not.toContain('legacy')
  })
})

test('a resource link is text under the revisions that have none', async () => {
  const blockUnder = async (version) =>
    (await caller.call('inspect', { script: ['attach'] }, { 'mcp-protocol-version': version })).result.content[1]
  for (const version of ['2024-11-05', '2025-03-26', undefined]) {
    expect(await blockUnder(version)).toEqual({ type: 'text', text: 'a: https://example.com/a' })
  }
  expect((await blockUnder('2025-06-18')).type).toBe('resource_link')
})

test('with OAuth off the challenge is a plain Bearer', async () => {
  expect((await server.wire().ping()).headers['www-authenticate']).toBe('Bearer')
})
