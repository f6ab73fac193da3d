import { buffer, json } from 'node:stream/consumers'
import { describe, expect, test } from 'vitest'
import { filled } from '../config/placeholders.js'
import { listen, runKit } from '../test-support/harness.js'
import { runOnNotes } from '../test-support/notes-run.js'

const PDF = { type: 'application/pdf', body: '%PDF-1.7' }
const only = ['--only', 'scenarios.passes']

describe('placeholders', () => {
  const kept = new Map(Object.entries({ n: 5, text: '{n}', list: [1] }))
  test.for([
    ['{n}', 5],
    ['{n + 2}', 7],
    ['{n-2} of {n}', '3 of 5'],
    ['{text} and {list}', '{n} and [1]'],
    ['{{n}} {"a":{"b":{n}}} {not one}', '{n} {"a":{"b":5}} {not one}'],
    [{ a: ['{list}'] }, { a: [[1]] }],
  ])('%j is %j', ([written, value]) => expect(filled(written, kept)).toEqual(value))

  test('now moves by a duration', () => {
    expect(Date.parse(filled('{now - 1h}', kept)) - Date.now()).toBeCloseTo(-3_600_000, -4)
  })
})

describe.concurrent('on the notes server', () => {
  const play = (steps, options) => runOnNotes({ contract: { scenarios: { it: steps } }, args: only, ...options })
  const create = { call: 'create_note', with: { text: 'Hello' }, keep: { id: '/noteId' } }
  const read = { call: 'get_note', with: { noteId: '{id}' } }

  test.for([
    [{ expect: { '/text': 'Bye' } }, '"Bye" at /text', '"Hello"'],
    [{ expect: { '': { text: 'Hello', pinned: true } } }, 'as the result', '"pinned":false'],
    [{ expect: { '/views': '{id + 1}' } }, 'at /views', '1'],
    [{ expect: { '/readAt': '{now + 3m}' } }, 'Z" at /readAt', 'Z"'],
    [{ lacks: { '/readAt': '{now + 1m}' } }, 'no "', 'Z"'],
    [{ lacks: { '/text': 'Hello' } }, 'no "Hello" at /text', '"Hello"'],
    [{ absent: ['/text'] }, 'nothing at /text', '"Hello"'],
    [{ keep: { x: '/nowhere' } }, 'a value at /nowhere', '200'],
    [{ fetch: { '/text': 'text/plain' } }, 'a whole http or https link', '"Hello"'],
    [{ refused: 'not_found' }, 'a refusal with not_found', '200'],
  ])('%j fails at its step', async ([demand, expected, received]) => {
    const { troubles, server } = await play([create, { ...read, ...demand }])
    expect(troubles).toMatchObject([{ id: 'scenarios.passes:it', status: 'failed' }])
    expect(troubles[0].expected).toMatch(/^in step 2 of it \(get_note\), /)
    expect(troubles[0].expected).toContain(expected)
    expect(troubles[0].received).toContain(received)
    expect(server.service.notes.size).toBe(1)
  })

  test('each role has its own key, and a sum follows the balance', async () => {
    const translate = { call: 'translate', with: { text: 'Hi', maxCredits: 2 } }
    const { idsOf } = await play([
      { call: 'get_credits', keep: { before: '/balance' } },
      ...['dailyCapped', 'noCredits', 'trialEnded', 'scoped'].map((as) => ({ ...translate, as, refused: 'any' })),
      { ...translate, as: 'colleague' },
      { wait: '10ms' },
      { call: 'get_credits', expect: { '/balance': '{before - 2}' } },
    ])
    expect(idsOf('passed')).toEqual(['scenarios.passes:it'])
  })

  test.for([
    ['key', ({ keys }) => ({ keys: { primary: keys.primary } })],
    ['allow', { allow: { writes: ['create_note'] } }],
  ])('it is not begun without the %s for a later step', async ([needs, target]) => {
    const { report, server } = await play([create, { call: 'pin_note', as: 'other', with: { noteId: '{id}' } }], {
      target,
    })
    expect(report.checks).toMatchObject([{ status: 'skipped', needs }])
    expect(server.state.requests.filter(({ method }) => method === 'tools/call')).toEqual([])
  })

  test('a name in --only that no scenario has leaves the run incomplete', async () => {
    const { exitCode, out } = await play([create], { args: ['--only', 'door.health,scenarios.passes:ti'] })
    expect([exitCode, out]).toEqual([3, expect.stringContaining('--only names scenarios.passes:ti')])
  })

  test('a destructive tool is not aimed at what was there before', async () => {
    const { report, server } = await play([
      { call: 'list_notices', keep: { id: '/notices/0/noticeId' } },
      { call: 'delete_note', with: { noteId: '{id}' } },
    ])
    expect(report.checks).toMatchObject([{ status: 'skipped', needs: 'allow' }])
    expect(server.state.requests.map(({ params }) => params?.name)).not.toContain('delete_note')
  })

  test('a scenario can be the source of a resource, which is then checked and removed', async () => {
    const note = { source: { scenario: 'it', keep: 'id' }, read: 'get_note', remove: 'delete_note' }
    const contract = { scenarios: { it: [create, read] }, resources: { note, notice: {} } }
    const args = ['--only', 'isolation.foreign-id:get_note,tools.examples:delete_note']
    const [sound, leaky] = await Promise.all(
      [undefined, 'reads-foreign'].map((fault) => runOnNotes({ contract, args, fault })),
    )
    expect([sound.idsOf('passed').length, sound.server.service.notes.size]).toEqual([2, 1])
    expect(leaky.idsOf('failed')).toEqual(['isolation.foreign-id:get_note/noteId'])
  })

  test.for([
    [[read], 'scenarios.it.0.with.noteId uses {id}, which no step before it keeps'],
    [[{ note: 'Nothing' }], 'scenarios.it.0 needs either call or wait'],
    [[{ ...create, refused: 'x' }], 'scenarios.it.0.keep needs a result'],
    [[{ wait: '10m' }], 'must be a duration of up to 30s'],
    [[{ call: 'get_notes' }], 'scenarios.it.0.call names get_notes'],
    [[{ ...create, expects: {} }], 'scenarios.it.0.expects is not a known key'],
  ])('%j is a mistake', async ([steps, message]) => {
    const { exitCode, err } = await play(steps)
    expect([exitCode, err]).toEqual([2, expect.stringMatching(/c\.yaml:\d+:\d+: /)])
    expect(err).toContain(message)
  })
})

describe.concurrent('links', () => {
  /** Two origins that serve `file`. The tool of the first gives `link(own, foreign)`. */
  async function follow(
    step,
    {
      link = (own) => `${own}/file`,
      file = PDF,
      allow = () => ({}),
      takes = Infinity,
      check = 'scenarios.passes',
    } = {},
  ) {
    const seen = []
    const serve = async (request, response) => {
      if (request.url === '/mcp') {
        const { id, method, params } = request.method === 'POST' ? await json(request) : {}
        const output = { url: link(own.origin, foreign.origin) }
        const result = {
          initialize: {
            protocolVersion: params?.protocolVersion,
            capabilities: { tools: {} },
            serverInfo: { name: 'x' },
          },
          'tools/list': { tools: [{ name: 'share', inputSchema: { type: 'object' } }] },
          'tools/call': { content: [], structuredContent: output },
        }[method]
        response.writeHead(result ? 200 : 202, { 'content-type': 'application/json' })
        return response.end(result && JSON.stringify({ jsonrpc: '2.0', id, result }))
      }
      if (request.url.startsWith('/.well-known')) return response.writeHead(404).end()
      const { host, authorization, 'x-gate': gate } = request.headers
      seen.push({ isOwn: own.origin.endsWith(host), authorization, gate, body: String(await buffer(request)) })
      if (seen.at(-1).body.length > takes) return response.writeHead(413).end()
      if (request.url === '/away') return response.writeHead(302, { location: `${foreign.origin}/file` }).end()
      response.writeHead(file.status ?? 200, { 'content-type': file.type, ...file.headers }).write(file.body)
      return file.headers ? setTimeout(() => response.destroy(), 50) : response.end()
    }
    const [own, foreign] = [await listen(serve), await listen(serve)]
    const scenarios = { it: [{ call: 'share', ...step }] }
    const { report } = await runKit({
      target: {
        url: `${own.origin}/mcp`,
        keys: { primary: 'a-key-of-some-length' },
        headers: { 'x-gate': 'open-sesame' },
        allow: allow(foreign.origin),
      },
      contract: { lintel: 1, name: 'x', tools: { share: { kind: 'reading' } }, scenarios, files: { maxBytes: 100 } },
      args: ['--only', check],
    })
    await Promise.all([own.close(), foreign.close()])
    return { result: report.checks[0], seen }
  }
  const fetchPdf = { fetch: { '/url': 'application/pdf' } }
  const uploadText = { upload: { at: '/url', type: 'text/plain', base64: btoa('Hello') } }

  test("go without the key, and with the target's headers only to the target", async () => {
    const { result, seen } = await follow(fetchPdf, {
      link: (own) => `${own}/away`,
      allow: (links) => ({ links: [links] }),
    })
    expect(result.status).toBe('passed')
    expect(seen).toEqual([
      { isOwn: true, gate: 'open-sesame', body: '' },
      { isOwn: false, body: '' },
    ])
  })

  test.for([
    ['a link', fetchPdf, (_, foreign) => `${foreign}/file`],
    ['a redirect', fetchPdf, (own) => `${own}/away`],
    ['an upload', uploadText, (_, foreign) => `${foreign}/file`],
  ])('%s to another origin is not followed without leave', async ([, step, link]) => {
    const { result, seen } = await follow(step, { link })
    expect(result).toMatchObject({ status: 'skipped', needs: 'allow' })
    expect(seen.filter(({ isOwn }) => !isOwn)).toEqual([])
  })

  test.for([
    [{ ...PDF, status: 404 }, '200 from GET'],
    [{ ...PDF, type: 'text/html' }, 'application/pdf from GET'],
    [{ ...PDF, body: '<html>' }, 'a file of the type'],
    [{ ...PDF, body: '' }, 'a file of the type'],
    [{ ...PDF, headers: { 'content-length': 1000 } }, 'a whole answer'],
  ])('%j is no PDF', async ([file, expected]) => {
    expect((await follow(fetchPdf, { file })).result).toMatchObject({ expected: expect.stringContaining(expected) })
  })

  test.for([
    [99, 'failed'],
    [100, 'passed'],
    [101, 'failed'],
  ])('a server that takes %i bytes of a promised 100 has %s', async ([takes, status]) => {
    expect((await follow(uploadText, { takes, check: 'scenarios.upload-size' })).result.status).toBe(status)
  })

  test('an upload sends its bytes, and must be taken', async () => {
    const [taken, refused] = await Promise.all(
      [200, 422].map((status) => follow(uploadText, { file: { ...PDF, status } })),
    )
    expect([taken.result.status, taken.seen[0].body, refused.result.status]).toEqual(['passed', 'Hello', 'failed'])
  })
})
