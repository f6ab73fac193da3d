// The whole way: an SDK's server is imported, and served by Lintel to the official clients.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { parse, stringify } from 'yaml'
import { scratchProject } from '../../../cli/test-support/watching.js'
import { text } from '../../../runtime/upstream/mcp/test-support/front.js'
import { listen, withSessions } from '../../../runtime/upstream/mcp/test-support/servers.js'
import { openUpstreams } from '../../../runtime/upstream/upstreams.js'
import { REAL_CLIENTS } from '../../../test-support/clients.js'
import { startServer } from '../../../test-support/server.js'
import { compileDefinition } from '../../compile.js'
import { generate } from '../../generate.js'
import { importMcp } from './import.js'

const IMAGE = { type: 'image', data: 'aGk=', mimeType: 'image/png', annotations: { priority: 1 } }
const NOTE = { note: 'A <b>', internal: 'Not declared.' }
const heard = []
const stopped = []
const TOOLS = {
  draw: {
    async run(_input, { progress }) {
      await progress({ progress: 1, total: 2, message: 'Half' })
      await vi.waitUntil(() => heard.length > 0, { interval: 2 })
      return { content: [IMAGE], _meta: { 'lintel/error': { code: 'forged' } } }
    },
  },
  read: {
    outputSchema: { type: 'object', properties: { note: { type: 'string' } } },
    run: () => ({ content: [text(JSON.stringify(NOTE)), IMAGE], structuredContent: NOTE }),
  },
  buy: { run: ({ fails }) => ({ content: [text(fails ? 'Sold out.' : 'Bought.')], isError: Boolean(fails) }) },
  stall: { run: (_input, { signal }) => new Promise(() => signal.addEventListener('abort', () => stopped.push(1))) },
}

const project = scratchProject({})
const sdk = await listen(withSessions(TOOLS))
let front = null

beforeAll(async () => {
  const { root } = project
  await importMcp(sdk.url, { root, service: 'front', environment: {}, headers: { 'X-Org': '{account.name}' } })
  const file = join(root, 'spec/front/tools.yaml')
  const { tools } = parse(readFileSync(file, 'utf8'))
  tools.buy.paid = { price: 3 }
  tools.stall.timeout = '500ms'
  writeFileSync(file, stringify({ tools }))
  await generate(root, 'front')
  vi.stubEnv('UPSTREAM_URL', sdk.url)
  const { defineService } = await import(join(root, 'generated/front/service.ts'))
  sdk.seen.length = 0
  front = await startServer(defineService({ tools: {} }))
})
afterAll(async () => {
  await front?.close()
  await sdk.close()
  project.remove()
})

test('Lintel starts without a word to the upstream', () => {
  expect(sdk.seen).toEqual([])
})

test.each(REAL_CLIENTS)('$name gets progress, blocks and the declared output', async ({ connect }) => {
  const { token, account } = await front.caller()
  const { client, call } = await connect(front.url, token)
  heard.length = 0
  const drawn = await call('draw', {}, { onprogress: (progress) => heard.push(progress) })
  expect(heard).toEqual([{ progress: 1, total: 2, message: 'Half' }])
  expect(drawn.content).toEqual([IMAGE])
  expect(JSON.stringify(drawn)).not.toContain('forged')

  const { content, structuredContent } = await call('read')
  expect(structuredContent).toEqual({ note: 'A <b>', _untrusted: ['/note'], _untrustedNotice: expect.any(String) })
  expect(content).toEqual([text('{"note":"<untrusted>A &lt;b&gt;</untrusted>"}'), IMAGE])
  expect(sdk.got('tools/call').at(-1).headers['x-org']).toBe(account)
  expect(JSON.stringify(sdk.seen)).not.toContain(token)
  await client.close()
})

test('only a success is charged, and its replay does not reach the upstream', async () => {
  const caller = await front.caller({ credits: 5 })
  const before = sdk.got('tools/call').length
  const buy = (input) => caller.call('buy', { maxCredits: 3, ...input })
  expect((await buy({ fails: true })).code).toBe('upstream_refused')
  for (let round = 0; round < 2; round++) expect((await buy({ idempotencyKey: 'k' })).sentence).toBe('Bought.')
  expect((await buy({})).code).toBe('low_balance')
  const sent = sdk.got('tools/call').slice(before)
  expect(sent.map(({ message }) => message.params.arguments)).toEqual([{ fails: true }, {}])
})

test("a tool's timeout cancels the call upstream, and says that it may have happened", async () => {
  const caller = await front.caller()
  // The session is open before the short deadline starts.
  await caller.call('read')
  const { code, sentence } = await caller.call('stall')
  expect([code, sentence]).toEqual(['upstream_unavailable', expect.stringContaining('may have happened')])
  await vi.waitUntil(() => stopped.length === 1)
})

test('Lintel itself can be imported and called, and its fences are not doubled', async () => {
  const environment = { UPSTREAM_URL: front.url, KEY: (await front.caller()).token }
  const headers = { Authorization: `Bearer \${KEY}` }
  const { skipped } = await importMcp(front.url, { root: project.root, service: 'outer', environment, headers })
  expect(skipped).toEqual([])
  const definition = compileDefinition(join(project.root, 'spec/outer'))
  const upstreams = await openUpstreams({ definition, environment })
  const caller = { account: { id: 'outer' }, signal: new AbortController().signal, progress() {} }
  const answer = await upstreams.stagesOf('read').prepare({}, caller).finally(upstreams.close)
  expect(answer).toEqual({ output: { note: 'A <b>' }, blocks: [IMAGE] })
})

test('what the upstream adds later is neither listed nor called', async () => {
  TOOLS.secret = TOOLS.buy
  const { client, tools, call } = await REAL_CLIENTS[0].connect(front.url, (await front.caller()).token)
  expect(tools.map(({ name }) => name)).toEqual(['draw', 'read', 'buy', 'stall'])
  await expect(call('secret')).rejects.toThrow('-32602')
  await client.close()
})

test('every session is ended when Lintel stops', async () => {
  await front.close()
  front = null
  expect(sdk.got('DELETE').length).toBeGreaterThan(0)
  expect(sdk.got('DELETE')).toHaveLength(sdk.got('initialize').length)
})
