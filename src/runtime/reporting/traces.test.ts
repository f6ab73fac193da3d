import { context, propagation, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api'
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node'
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest'
import { fetchInProcess } from '../../server/adapters/fetch.js'
import { REAL_CLIENTS } from '../../test-support/clients.js'
import { probes, useNotesServer } from '../../test-support/notes.js'
import { HEADERS, rpc, toolCall } from '../../test-support/wire.js'
import { createApp } from '../app.js'

const server = useNotesServer({ overlay: { limits: { 'key-messages': { max: 20 } } } })
const exporter = new InMemorySpanExporter()
const [TRACE, PARENT] = ['4bf92f3577b34da6a3ce929d0e0e4736', '00f067aa0ba902b7']
const TRACEPARENT = `00-${TRACE}-${PARENT}-01`

const spans = () => exporter.getFinishedSpans().filter((span) => span.instrumentationScope.name === 'lintel')
const withMeta = (message, _meta) => ({ ...message, params: { ...message.params, _meta } })
const lastLine = () => JSON.parse(server.logged.at(-1))

test('with no provider, the log names no trace', async () => {
  await (await server.caller()).post(withMeta(toolCall('echo'), { traceparent: TRACEPARENT }))
  expect(lastLine()).toMatchObject({ status: 200 })
  expect(lastLine()).not.toHaveProperty('traceId')
})

describe('with a provider that is registered after the start', () => {
  beforeAll(() => new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register())
  beforeEach(() => exporter.reset())
  afterAll(() => {
    for (const api of [trace, context, propagation]) api.disable()
  })

  test("a call is a span under the caller's, and the log line has its trace", async () => {
    const { post, accountId, keyId } = await server.caller()
    const meta = { traceparent: TRACEPARENT, tracestate: 'vendor=1' }
    await post(withMeta(toolCall('echo', { text: 'secret' }, 7), meta), { 'mcp-protocol-version': '2025-06-18' })
    const [span, ...others] = spans()
    expect(others).toEqual([])
    expect(span).toMatchObject({
      name: 'tools/call echo',
      kind: SpanKind.SERVER,
      status: { code: SpanStatusCode.UNSET },
    })
    expect(span.parentSpanContext).toMatchObject({ traceId: TRACE, spanId: PARENT })
    expect(span.spanContext().traceState.get('vendor')).toBe('1')
    expect(span.attributes).toEqual({
      'mcp.method.name': 'tools/call',
      'mcp.protocol.version': '2025-06-18',
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': 'echo',
      'jsonrpc.request.id': '7',
      'network.transport': 'tcp',
      'network.protocol.name': 'http',
      'client.address': '127.0.0.1',
      'lintel.request.id': lastLine().requestId,
      'lintel.account.id': accountId,
      'lintel.key.id': keyId,
      'lintel.outcome': 'ok',
    })
    expect(lastLine().traceId).toBe(TRACE)
  })

  test('each message of a batch has its own, with its outcome and nothing that the caller wrote', async () => {
    await (await server.caller()).post([
      toolCall('echo', { colour: 'secret' }, 1),
      toolCall('inspect', { script: ['throw:secret'] }, 2),
      toolCall('secret', {}, 3),
      rpc('secret', {}, 4),
      { jsonrpc: '2.0', method: 'notifications/initialized' },
      { jsonrpc: '2.0', id: 9, result: {} },
    ])
    const seen = spans().map(({ name, attributes, status }) => [
      name,
      attributes['lintel.outcome'],
      attributes['error.type'],
      status.code === SpanStatusCode.ERROR,
    ])
    expect(seen).toEqual([
      ['tools/call echo', 'invalid_arguments', 'tool_error', true],
      ['tools/call inspect', 'internal', 'tool_error', true],
      ['tools/call', 'unknown_tool', '-32602', true],
      ['_OTHER', 'method_not_found', '-32601', true],
      ['notifications/initialized', 'ok', undefined, false],
    ])
    expect(JSON.stringify(spans().map(({ attributes, status, events }) => [attributes, status, events]))).not.toContain(
      'secret',
    )
  })

  test('a refusal over HTTP is the outcome of its messages', async () => {
    const { post, call } = await server.caller()
    for (const _half of [1, 2]) await post(Array.from({ length: 10 }, (_, id) => rpc('ping', {}, id)))
    exporter.reset()
    expect((await call('echo')).status).toBe(429)
    expect(spans().map((span) => span.attributes)).toMatchObject([
      {
        'lintel.outcome': 'rate_limited',
        'lintel.limit': 'key-messages',
        'error.type': '429',
        'rpc.response.status_code': '429',
      },
    ])
  })

  test.each([
    ['the header', undefined, TRACEPARENT, PARENT],
    ['_meta before the header', `00-${TRACE}-1111111111111111-01`, TRACEPARENT, '1111111111111111'],
    ['the header when _meta has junk', `00-${'0'.repeat(32)}-${PARENT}-01`, TRACEPARENT, PARENT],
    ['nothing that is not text', { a: 1 }, 'junk', undefined],
  ])('the parent is %s', async (_name, inMeta, inHeader, expected) => {
    await (await server.caller()).post(withMeta(rpc('ping'), { traceparent: inMeta }), { traceparent: inHeader })
    expect(spans().map((span) => span.parentSpanContext?.spanId)).toEqual([expected])
  })

  test("a host's span is the parent, or beside the caller's a link", async () => {
    const { token } = await server.caller()
    const fetch = fetchInProcess(createApp(server.runtime))
    const body = JSON.stringify([rpc('ping'), withMeta(rpc('ping', {}, 2), { traceparent: TRACEPARENT })])
    const ofHost = await trace.getTracer('host').startActiveSpan('POST', async (span) => {
      await fetch(
        new Request(server.url, { method: 'POST', headers: { ...HEADERS, authorization: `Bearer ${token}` }, body }),
      )
      return span.spanContext().spanId
    })
    expect(
      spans().map((span) => [span.parentSpanContext.spanId, span.links.map((link) => link.context.spanId)]),
    ).toEqual([
      [ofHost, []],
      [PARENT, [ofHost]],
    ])
  })

  test("what a handler starts belongs to its own call's span, however many run at once", async () => {
    const callers = [await server.caller(), await server.caller(), await server.caller()]
    const seen = new Map()
    await Promise.all(
      callers.map(({ call, keyId }) => {
        probes.gates.set(keyId, () => seen.set(keyId, trace.getActiveSpan().spanContext().spanId))
        return call('create_note', { text: 'a', script: [`gate:${keyId}`] })
      }),
    )
    expect(seen.size).toBe(3)
    expect(new Map(spans().map((span) => [span.attributes['lintel.key.id'], span.spanContext().spanId]))).toEqual(seen)
  })

  test("the official client's span is the parent", async () => {
    const { client, call } = await REAL_CLIENTS.at(-1).connect(server.url, (await server.caller()).token, {
      openTelemetry: true,
    })
    await call('echo')
    await client.close()
    const calls = exporter.getFinishedSpans().filter((span) => span.name === 'tools/call echo')
    const [ours, theirs] = [SpanKind.SERVER, SpanKind.CLIENT].map((kind) => calls.find((span) => span.kind === kind))
    expect(ours.parentSpanContext.spanId).toBe(theirs.spanContext().spanId)
  })
})
