import { setTimeout as sleep } from 'node:timers/promises'
import { describe, test, vi } from 'vitest'
import { z } from 'zod'
import { runKit } from '../test-support/harness.js'
import { KEYS, limit, notesContract } from '../test-support/notes-contract.js'
import { startNotesServer } from '../test-support/notes-server.js'
import { bookmarkTools, ENV, READS, runOnStranger } from '../test-support/stranger-server.js'

vi.setConfig({ maxConcurrency: 6 })

const oneKey = { MCP_KEY: ENV.MCP_KEY }
const inHeader = (name) => ({ keyOf: ({ headers }) => headers[name] })
const namesCalled = ({ state }) => [...new Set(state.calls.map(({ name }) => name))].sort()
const answer = (response, status, headers, body) => Boolean(response.writeHead(status, headers).end(body))

/** Refuses every request to the endpoint after the first `max`. */
function limiter(max, headersFor, status = 429) {
  let count = 0
  return (request, response) => {
    if (!request.url.startsWith('/mcp')) return false
    count++
    for (const [name, value] of Object.entries(headersFor(max - count))) response.setHeader(name, value)
    return count > max && answer(response, status)
  }
}

describe.concurrent('a sound server, from its URL', () => {
  test.for([
    ['bearer keys', {}],
    ['no keys', { server: { keyOf: null }, env: {} }],
    ['a key in the header named', { server: inHeader('x-team-key'), args: ['--key-header', 'X-Team-Key'] }],
    ['a key in X-API-Key, unasked', { server: inHeader('x-api-key') }],
    ['a URL without its path', { path: '/' }],
    ['leave to write', { args: ['--allow-writes'] }],
    ['a handshake that needs no key', { server: { isOpen: (body) => body?.method !== 'tools/call' } }],
    ['no tools', { server: { tools: {} } }],
    [
      'a home page at every path',
      { server: { before: ({ url }, to) => url !== '/mcp' && answer(to, 200, {}, '<p>') } },
    ],
    [
      'a redirect to a trailing slash',
      { server: { before: ({ url }, to) => url === '/mcp' && answer(to, 307, { location: '/mcp/' }) } },
    ],
  ])('passes with %s, and keeps no session', async ([, options], { expect }) => {
    const { troubles, exitCode, report, server, out } = await runOnStranger(options)
    expect(troubles).toEqual([])
    expect(exitCode, out).toBe(0)
    expect(report.coverage.protocol.verdict).toBe('proved')
    expect(server.state.sessions.size).toBe(0)
    expect(server.state.mostSessions).toBeLessThanOrEqual(6)
  })

  test('says what was not proved, and what would prove it', async ({ expect }) => {
    const { out, report } = await runOnStranger({ env: oneKey })
    expect(out).toMatch(/^Passed: .*Proved: door, protocol.*Not proved: .*isolation\.$/m)
    expect(out.split('\n').slice(-3)).toEqual([
      expect.stringContaining('MCP_OTHER_KEY'),
      expect.stringContaining('--allow-writes'),
      expect.stringMatching(/^A contract would .* init http/),
    ])
    expect(report).toMatchObject({ service: 'stranger', contract: null })
  })

  test('is checked for isolation with ids from its sentences, and left as it was found', async ({ expect }) => {
    const { tools, saved } = bookmarkTools()
    const { idsOf, server } = await runOnStranger({ server: { tools }, args: ['--allow-writes'] })
    expect(idsOf('passed')).toEqual(
      expect.arrayContaining(['isolation.foreign-id:deleteBookmark/id', 'isolation.markers:listBookmarks']),
    )
    expect(saved.size).toBe(0)
    const titles = server.state.calls.flatMap(({ name, args }) => (name === 'addBookmark' ? [args.title] : []))
    expect(titles.filter((title) => !/conformance.test/.test(title))).toEqual([])
  })

  test('is held to the contract that it publishes, without a wait for its windows', async ({ expect }) => {
    const server = await startNotesServer(notesContract({ limits: { budget: limit({ max: 120, window: '1m' }) } }))
    const { report, exitCode, idsOf } = await runKit({ url: server.urls[0], env: { MCP_KEY: Object.keys(KEYS)[0] } })
    await server.close()
    expect([exitCode, report.contract.name, report.coverage.limits.verdict]).toEqual([0, 'notes-mcp', 'not proved'])
    expect(idsOf('passed')).toContain('door.body-size:sized')
    expect(report.durationMs).toBeLessThan(30_000)
    expect(report.advice.at(-1)).toMatch(/^--strict would/)
  })

  test.for([
    ['100;w=900', (left) => ({ 'ratelimit-remaining': left })],
    ['"hourly"; q=100; w=3600; pk=:YWJj:', (left) => ({ ratelimit: `"hourly"; r=${left}; t=3600` })],
  ])('is kept inside RateLimit-Policy: %s', async ([policy, standing], { expect }) => {
    const before = limiter(100, (left) => ({ 'ratelimit-policy': policy, ...standing(left) }))
    const { exitCode, report, server, out } = await runOnStranger({ server: { before }, env: oneKey })
    expect(exitCode, out).toBe(0)
    expect(report.warnings).toEqual([expect.stringContaining('advertises 100 requests')])
    expect(server.state.sessions.size).toBe(0)
  })
})

describe.concurrent('a run from a URL', () => {
  test.for([5, 25])(
    'is incomplete when a 429 that nobody declared comes after %i requests',
    async (max, { expect }) => {
      const { exitCode, out, troubles } = await runOnStranger({
        server: { before: limiter(max, () => ({ 'retry-after': 3600 })) },
      })
      expect([exitCode, troubles]).toEqual([3, []])
      expect(out).toMatch(/^Incomplete: /m)
      expect(out).toContain('Try again in 3600 s.')
    },
  )

  test.for([
    ['needs a key.*\n.*MCP_KEY', { env: {} }],
    ['refused the key in MCP_KEY.*\n.*--key-header', { server: inHeader('x-team-key') }],
    ['MCP_OTHER_KEY is set, but MCP_KEY is empty', { env: { MCP_OTHER_KEY: 'a' } }],
    ['MCP_OTHER_KEY is the same key as primary', { env: { MCP_KEY: 'abcdef', MCP_OTHER_KEY: 'abcdef' } }],
    ['MCP_KEY must be the token alone', { env: { MCP_KEY: 'Bearer abcdef' } }],
  ])('cannot begin: %j', async ([message, options], { expect }) => {
    expect(await runOnStranger(options)).toMatchObject({ exitCode: 2, err: expect.stringMatching(message) })
  })

  test('warns of a server that ignores the key that it was given', async ({ expect }) => {
    const { troubles, report } = await runOnStranger({ server: { keyOf: null }, env: oneKey })
    expect(troubles).toMatchObject([{ id: 'auth.no-key', status: 'warning' }])
    expect(report.coverage.auth.verdict).not.toBe('proved')
  })

  test('warns of a leak of what it has only guessed to be private', async ({ expect }) => {
    const server = { tools: bookmarkTools({ leaks: true }).tools }
    const { idsOf, report } = await runOnStranger({ server, args: ['--allow-writes', '--only', 'isolation.'] })
    expect([idsOf('failed'), report.coverage.isolation.verdict]).toEqual([[], 'partly proved'])
    expect(idsOf('warning')).toContain('isolation.foreign-id:getBookmark/id')
  })

  test('calls nothing that may write, reach outside or harm what it did not make', async ({ expect }) => {
    const run = () => 'Done.'
    const tools = {
      whoami: { annotations: READS, run },
      search: { annotations: { ...READS, openWorldHint: true }, input: { query: z.string() }, run },
      preview: { annotations: READS, input: { pageUrl: z.string() }, run },
      lookup: { annotations: READS, description: 'Searches the web.', run },
      get_quote: { annotations: READS, input: { symbol: z.string() }, run },
      search_wiki: { annotations: READS, input: { query: z.string().optional() }, run },
      get_or_create_user: { run },
      wipe_list: { run },
      delete_everything: { run },
      tag_user: { annotations: { destructiveHint: false }, input: { userId: z.number() }, run },
      send_email: { annotations: { destructiveHint: false }, run },
      get_total: { run },
    }
    const called = async (args) => namesCalled((await runOnStranger({ server: { tools }, args })).server)
    expect([await called([]), await called(['--allow-writes'])]).toEqual([['whoami'], ['get_total', 'whoami']])
  })

  test.for([
    ['gives one that was there', () => '{"id":1,"created":false}'],
    ["gives its folder's id", (id) => `Saved (id: 1) as ${id}.`],
    ['gives a count', (id) => `Saved bookmark 1 of 50. Reference: ${id}`],
  ])('removes nothing where the tool that makes a thing %s, and says so', async ([, answerFor], { expect }) => {
    for (const without of [[], ['getBookmark'], ['getBookmark', 'listBookmarks']]) {
      const { tools, saved } = bookmarkTools()
      const add = tools.addBookmark.run
      add({ title: 'Precious' }, ENV.MCP_KEY)
      tools.addBookmark.run = (...call) => answerFor(/#(\d+)/.exec(add(...call))[1])
      for (const name of without) delete tools[name]
      const { report, server } = await runOnStranger({
        server: { tools },
        args: ['--allow-writes', '--only', 'tools.'],
      })
      expect([saved.get(1)?.title, namesCalled(server).includes('deleteBookmark')]).toEqual(['Precious', false])
      expect(report.warnings).toEqual([expect.stringMatching(/could not remove whatever \d+ calls? of addBookmark/)])
    }
  })

  test.for([
    [
      'a tool error',
      { tools: { whoami: { annotations: READS, run: () => Promise.reject(new Error('Rate limit hit.')) } } },
    ],
    ['a 503', { before: limiter(20, () => ({ 'retry-after': 3600 }), 503) }],
  ])('is incomplete when a limit that nobody declared answers with %s', async ([, server], { expect }) => {
    expect(await runOnStranger({ server })).toMatchObject({ exitCode: 3, troubles: [] })
  })

  test('does not blame a tool that sleeps for as long as it is asked to', async ({ expect }) => {
    const nap = (field) => ({
      annotations: READS,
      input: { [field]: z.number().default(20) },
      run: (args) => sleep(Math.min(Math.max(args[field], 0), 3600) * 1000, 'Awake.', { ref: false }),
    })
    const { troubles, idsOf, exitCode } = await runOnStranger({ server: { tools: { a: nap('seconds'), b: nap('n') } } })
    expect([troubles, exitCode]).toEqual([[], 0])
    expect(idsOf('passed')).toContain('tools.valid-input:a')
    expect(idsOf('skipped')).toContain('tools.valid-input:b')
  })
})

describe.concurrent('a target for a server without a contract of its own', () => {
  const contract = { lintel: 1, name: 'stranger' }
  const keys = { primary: ENV.MCP_KEY }

  test.for([
    ['auth: none', { keyOf: null }, { auth: 'none' }],
    ['auth.header', inHeader('x-api-key'), { auth: { header: 'X-API-Key' }, keys }],
    ['the key among its headers', inHeader('x-api-key'), { headers: { 'X-API-Key': ENV.MCP_KEY }, keys }],
  ])('passes with %s', async ([, server, target], { expect }) => {
    const { troubles, exitCode, idsOf } = await runOnStranger({ server, target })
    expect([troubles, exitCode]).toEqual([[], 0])
    expect(idsOf('passed').includes('auth.no-key')).toBe('keys' in target)
  })

  test('is incomplete where its headers hold the real key, and keys another', async ({ expect }) => {
    const target = { headers: { 'X-API-Key': ENV.MCP_KEY }, keys: { primary: 'unused' } }
    const { troubles, exitCode, out } = await runOnStranger({ server: inHeader('x-api-key'), target, contract })
    expect([troubles, exitCode]).toEqual([[], 3])
    expect(out).toContain('auth: { header: X-API-Key }')
  })

  test('does not blame a tool with an example for sleeping as long as a larger number asks', async ({ expect }) => {
    const nap = { input: { n: z.number() }, run: ({ n }) => sleep(n > 9 ? 60_000 : 0, 'Awake.', { ref: false }) }
    const { troubles, report } = await runOnStranger({
      server: { tools: { nap } },
      target: { keys, timeout: '2s' },
      contract: { ...contract, tools: { nap: { kind: 'reading', example: { n: 1 } } } },
      args: ['--only', 'tools.valid-input'],
    })
    expect(troubles).toEqual([])
    expect(report.checks[0].note).toMatch(/took over 2 s.*fuzz: false/)
  })

  test('sends each id exactly, in the type that its input takes', async ({ expect }) => {
    const reader = (id) => ({ kind: 'reading', ids: { '/id': id }, example: { id: 1 } })
    const run = () => 'Found.'
    const { server } = await runOnStranger({
      server: { tools: { a: { input: { id: z.string() }, run }, b: { input: { id: z.number() }, run } } },
      contract: { ...contract, resources: { small: {}, large: {} }, tools: { a: reader('small'), b: reader('large') } },
      target: { keys, ids: { small: { own: 42 }, large: { own: '9007199254740993' } } },
      args: ['--only', 'tools.examples'],
    })
    expect(server.state.bodies.join()).toMatch(/\{"id":"42"\}.*\{"id":9007199254740993\}/)
  })
})
