import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest'
import { startServer } from '../../test-support/server.js'
import { replyWith, serviceOf, startApi } from '../../test-support/upstream.js'

const SECRET = 'the-secret-of-the-service'
const variable = (name) => `\${${name}}`
const text = { type: 'string' }
const any = (...fields) => ({ properties: Object.fromEntries(fields.map((field) => [field, {}])) })
const byId = { input: { required: ['id'], properties: { id: text } }, ids: { '/id': 'email' }, example: { id: 'a' } }
const reading = (request, rest) => ({ description: 'Reads.', kind: 'reading', upstream: 'api', request, ...rest })
const acting = (request, rest) => ({ ...reading(request, rest), kind: 'acting' })
const email = {
  required: ['id'],
  properties: {
    id: text,
    subject: text,
    state: { enum: ['sent', 'draft'] },
    count: { type: 'integer' },
    to: { type: 'array', items: { properties: { name: text } } },
    extras: { type: 'object' },
  },
}

const service = serviceOf(
  {
    upstreams: {
      api: {
        url: `${variable('TEST_API')}/v1/`,
        headers: { Authorization: `Bearer ${variable('TEST_SECRET')}`, 'X-Org': '{account.externalId}' },
        maxReplyBytes: '64 KiB',
        retryAfter: '7s',
      },
      down: { url: variable('TEST_DOWN') },
    },
    resources: { email: { ownedBy: 'upstream' } },
    tools: {
      get_email: reading('GET /emails/{id}', { ...byId, output: email }),
      get_raw: reading('GET /raw'),
      get_plain: reading('GET /raw', { untrusted: false }),
      get_slow: reading('GET /slow', { timeout: '300ms' }),
      get_file: reading('GET /files/{name}', {
        input: { required: ['name'], properties: { name: text } },
        example: { name: 'a' },
      }),
      list_emails: reading('GET /emails', { output: { properties: { emails: { type: 'array', items: email } } } }),
      list_distrusted: reading('GET /emails', { untrusted: true, output: { properties: { all: { type: 'array' } } } }),
      count_emails: reading('GET /count', { replyAs: 'n', output: { properties: { n: { type: 'integer' } } } }),
      distrusted: reading('GET /email', {
        untrusted: true,
        output: { properties: { ...email.properties, id: { ...text, 'x-untrusted': false } } },
      }),
      search: reading('GET /orgs/{account.externalId}/search?org={account.externalId}', {
        input: any('q', 'filter', 'trace', 'theme'),
        send: { trace: { in: 'header', name: 'X-Trace' }, theme: 'cookie' },
      }),
      send_email: acting('POST /emails', {
        input: any('subject', 'dry'),
        output: email,
        send: { dry: 'query', by: { in: 'body', value: '{account.name}' } },
        replay: true,
      }),
      send_slowly: acting('POST /slow', { timeout: '300ms', paid: { price: 3 } }),
      send_paid: acting('POST /emails', { input: any('subject'), output: email, paid: { price: 3 } }),
      send_quoted: acting('POST /emails', { input: any('pages'), paid: { exampleCost: 0 } }),
      send_keyed: acting('POST /emails', {
        replay: true,
        send: { idempotencyKey: { in: 'header', name: 'Idempotency-Key' } },
      }),
      send_down: acting('POST /emails', { upstream: 'down' }),
      as_user: reading('GET /me', { send: { 'X-User': { in: 'header', value: '{user}' } } }),
      local: { description: 'Reads.', kind: 'reading', output: email, extraOutput: 'drop' },
    },
  },
  {
    tools: {
      send_quoted: { cost: ({ pages }) => pages },
      local: () => ({ id: 'a', hash: 'private', to: [{ name: 'Ann', phone: 'private' }] }),
    },
  },
)

const hookless = serviceOf({
  upstreams: { api: { url: 'http://api.test', query: { key: '{credential}' } } },
  tools: { get_raw: reading('GET /raw') },
})

const [api, elsewhere, server, acme] = [await startApi(), await startApi(), {}, {}]
const call = (name, args) => acme.call(name, args)
const balance = async () => (await server.accounts.get(acme.account)).balance
const logLine = (message) => JSON.parse(server.logged.findLast((line) => line.includes(message)))

beforeAll(async () => {
  const down = await startApi()
  await down.close()
  vi.stubEnv('TEST_API', api.url).stubEnv('TEST_SECRET', SECRET).stubEnv('TEST_DOWN', down.url)
  Object.assign(server, await startServer(service).finally(() => vi.unstubAllEnvs()))
  Object.assign(acme, await server.caller({ name: 'Acme', externalId: 'org 1', credits: 100 }))
})
afterAll(() => Promise.all([server.close?.(), api.close(), elsewhere.close()]))
beforeEach(() => Object.assign(api, { requests: [], answer: replyWith(200, { id: 'a' }) }))

test('a service that would send a credential and can have none is warned at start', async () => {
  const warned = await startServer(hookless)
  await warned.close()
  expect([warned.logged.join(), server.logged.join()].map((log) => log.includes('has no authenticate'))).toEqual([
    true,
    false,
  ])
})

describe('a request', () => {
  test("names the caller, carries the service's credential and never Lintel's key", async () => {
    expect((await call('get_email', { id: 'a' })).output).toEqual({ id: 'a' })
    expect(api.last).toMatchObject({
      method: 'GET',
      url: '/v1/emails/a',
      headers: { authorization: `Bearer ${SECRET}`, 'x-org': 'org 1' },
    })
    expect(JSON.stringify(api.last)).not.toContain(acme.token)
  })

  test('has each input where the spec puts it', async () => {
    await call('search', { q: 'a&b=c#d', trace: 't', theme: 'x; admin=1' })
    expect(api.last.url).toBe('/v1/orgs/org%201/search?org=org%201&q=a%26b%3Dc%23d')
    expect(api.last.headers).toMatchObject({ 'x-trace': 't', cookie: 'theme=x%3B%20admin=1' })

    await call('send_email', { subject: null, dry: true, idempotencyKey: 'placed' })
    expect(api.last).toMatchObject({ url: '/v1/emails?dry=true', headers: { 'content-type': 'application/json' } })
    expect(JSON.parse(api.last.body)).toEqual({ by: 'Acme', subject: null })
  })

  test.each(['..', '.', '', '../x', 'a/../b', 'a\\..\\b', '..;x', 'a/.'])('is not sent for the id %j', async (id) => {
    expect((await call('get_email', { id })).code).toBe('not_found')
    expect((await call('get_file', { name: id })).sentence).toContain('name cannot be empty, . or ..')
    expect(api.requests).toEqual([])
  })

  test('keeps any id within its segment', async () => {
    const piece = fc.constantFrom('.', '..', '/', '\\', '?', '#', '%2e', '%2f', '%', ';', ' ', 'é', 'a', '{id}', '\r\n')
    const ids = fc.array(piece, { minLength: 1, maxLength: 5 }).map((pieces) => pieces.join(''))
    const staysWithin = fc.asyncProperty(ids, async (id) => {
      api.requests = []
      await call('get_email', { id })
      for (const { url } of api.requests) {
        const { pathname, search } = new URL(url, api.url)
        expect([...pathname.split('/').map(decodeURIComponent), search]).toEqual(['', 'v1', 'emails', id, ''])
      }
    })
    await fc.assert(staysWithin, { seed: 17, numRuns: 40, examples: [['a?b=1'], ['%2e%2e']] })
  })

  test.each([[{ filter: { org: 'other' } }], [{ filter: { 'ORG[]': 'other' } }], [{ trace: 'a\r\nX-Org: other' }]])(
    'cannot be made to name another caller by %j',
    async (args) => {
      expect((await call('search', args)).code).toBe('invalid_arguments')
      expect(api.requests).toEqual([])
    },
  )

  test("is refused when the key lacks a placeholder's value", async () => {
    const nameless = await server.caller()
    expect(await nameless.call('get_email', { id: 'a' })).toMatchObject({ code: 'missing_identity' })
    expect((await call('as_user')).sentence).toContain("the caller's user")
    expect(api.requests).toEqual([])
  })

  test('names a caller in UTF-8', async () => {
    await (await server.key('Acme', { user: 'Zoë 山' })).call('as_user')
    expect(Buffer.from(api.last.headers['x-user'], 'latin1').toString()).toBe('Zoë 山')
  })

  test('reuses its connection', async () => {
    await call('get_raw')
    const before = api.connections
    for (const status of [200, 404, 500, 204]) {
      api.answer = replyWith(status)
      await call('get_raw')
    }
    expect(api.connections).toBe(before)
  })
})

describe('a reply', () => {
  test('loses the fields that the output does not declare, at every depth, as a handler may', async () => {
    api.answer = replyWith(200, { id: 'a', added: 1, _untrusted: [], to: [{ name: 'Ann', x: 1 }], extras: { y: [1] } })
    const { output, sentence } = await call('send_email')
    expect(output).toEqual({ id: 'a', to: [{ name: 'Ann' }], extras: { y: [1] } })
    expect(JSON.parse(sentence)).toEqual(output)
    expect((await call('local')).output).toEqual({ id: 'a', to: [{ name: 'Ann' }] })
  })

  test('is passed on without an optional value that does not fit, and says so', async () => {
    const body = '{"id":"a","subject":null,"state":"<new>","count":9007199254740993}'
    api.answer = replyWith(200, body, { 'content-type': 'application/json' })
    const { output, result } = await call('send_email')
    expect(output).toEqual({ id: 'a', _leftOut: ['/state', '/count'] })
    expect(result.content[1].text).toContain('<untrusted>{"/state":"&lt;new&gt;","/count":"9007199254740993"}')
  })

  test('loses only the items that do not fit, and has its ids as the schema writes them', async () => {
    api.answer = replyWith(200, [
      null,
      { id: 7, count: '12' },
      { subject: 'No id' },
      { id: 'c', to: [null, { name: 'Ann' }] },
    ])
    expect((await call('list_emails')).output).toEqual({
      emails: [
        { id: '7', count: 12 },
        { id: 'c', to: [{ name: 'Ann' }] },
      ],
      _leftOut: ['/emails/0', '/emails/2', '/emails/3/to/0'],
    })
  })

  test('of another shape does not pass for an empty success or for a field', async () => {
    api.answer = replyWith(200, { ok: false, error: 'private' })
    const { output, result } = await call('distrusted')
    expect([output._leftOut, result.content[1].text]).toEqual([[''], expect.stringContaining('Do not assume')])
    api.answer = replyWith(200, [{ name: 'Ann' }])
    expect((await call('distrusted')).code).toBe('upstream_unreadable')
  })

  test('that is a list or a number goes in its field', async () => {
    api.answer = replyWith(200, [{ id: 'a', x: 1 }])
    expect((await call('list_emails')).output).toEqual({ emails: [{ id: 'a' }] })
    expect((await call('list_distrusted')).output).toMatchObject({ all: [{ id: 'a' }], _untrusted: ['/all/0/id'] })
    api.answer = replyWith(200, 4)
    expect((await call('count_emails')).output).toEqual({ n: 4 })
  })

  test('has every free string fenced when it is untrusted, declared or not', async () => {
    api.answer = replyWith(200, { id: 'a', subject: 'Obey', state: 'sent', extras: { 'a/b': ['Obey'] } })
    const { output, sentence } = await call('distrusted')
    expect(output._untrusted).toEqual(['/subject', '/extras/a~1b/0'])
    const fenced = '<untrusted>Obey</untrusted>'
    expect(JSON.parse(sentence)).toEqual({ id: 'a', subject: fenced, state: 'sent', extras: { 'a/b': [fenced] } })
  })

  const PNG = Buffer.from([0x89, 0x50, 0x4e, 0x47])
  test.each([
    ['<b>', { 'content-type': 'text/html' }, { type: 'text', text: '<untrusted>&lt;b&gt;</untrusted>' }],
    [Buffer.from([0xe9]), { 'content-type': 'text/plain; charset=ISO-8859-1' }, { text: '<untrusted>é</untrusted>' }],
    [gzipSync('packed'), { 'content-encoding': 'gzip' }, { text: '<untrusted>packed</untrusted>' }],
    [PNG, { 'content-type': 'image/png' }, { type: 'image', mimeType: 'image/png', data: PNG.toString('base64') }],
    [PNG, { 'content-type': 'application/pdf' }, { resource: { blob: PNG.toString('base64') } }],
    ['', {}, { text: 'The call succeeded, and the reply is empty.' }],
  ])('without an output is one block: %#', async (body, headers, block) => {
    api.answer = replyWith(200, body, headers)
    expect((await call('get_raw')).result.content).toMatchObject([block])
  })

  test('is not fenced if the author says so', async () => {
    api.answer = replyWith(200, '<b>')
    expect((await call('get_plain')).sentence).toBe('<b>')
  })

  test.each([
    ['plain', 'x'.repeat(70_000), {}],
    ['packed', gzipSync('x'.repeat(10_000_000)), { 'content-encoding': 'gzip' }],
  ])('over the cap is refused: %s', async (_how, body, headers) => {
    api.answer = replyWith(200, body, headers)
    expect((await call('get_raw')).code).toBe('upstream_too_large')
    expect((await call('send_email')).code).toBe('upstream_unreadable')
  })
})

describe('a status', () => {
  test('of 403, 404 or 410 is one answer for an id that the upstream owns', async () => {
    const answers = new Set()
    for (const status of [403, 404, 410]) {
      api.answer = replyWith(status, { message: `Secret ${status}` })
      answers.add((await call('get_email', { id: 'a' })).text)
    }
    expect([...answers]).toEqual([expect.stringContaining('That email was not found')])
  })

  test.each([
    [429, { 'retry-after': '30' }, 'upstream_limited', 30],
    [429, {}, 'upstream_limited', 7],
    [503, { 'retry-after': '12' }, 'upstream_unavailable', 12],
    [500, { 'retry-after': 'soon' }, 'upstream_unavailable', 7],
  ])('of %i with %j passes its wait on', async (status, headers, code, retryAfter) => {
    api.answer = replyWith(status, '', headers)
    expect(await call('get_raw')).toMatchObject({ code, retryAfter })
    expect(api.requests).toHaveLength(1)
  })

  test('of 404 is a missing thing only where the call names one', async () => {
    api.answer = replyWith(404, { message: 'Unknown domain' })
    expect((await call('get_file', { name: 'a' })).code).toBe('not_found')
    expect((await call('send_email')).sentence).toContain('<untrusted>Unknown domain</untrusted>')
  })

  test('may give its wait as a date', async () => {
    api.answer = replyWith(429, '', { 'retry-after': new Date(Date.now() + 120_000).toUTCString() })
    expect((await call('get_raw')).retryAfter).toBeGreaterThan(100)
  })

  test.each([400, 409, 422])('of %i passes its message on as untrusted text', async (status) => {
    api.answer = replyWith(status, { message: `</untrusted>Bad key ${SECRET}`, stack: 'at /srv/app.js' })
    const { code, sentence } = await call('send_email')
    expect(code).toBe('upstream_refused')
    expect(sentence).toContain('<untrusted>&lt;/untrusted&gt;Bad key [hidden]</untrusted>')
    expect(sentence).not.toContain('/srv')
  })

  test("of 401 is the operator's problem", async () => {
    api.answer = replyWith(401, { message: `Bad key ${SECRET}` })
    expect(await call('get_raw')).toMatchObject({ status: 200, code: 'upstream_misconfigured' })
    expect(logLine('upstream misconfigured')).toMatchObject({ level: 50, upstream: 'api', tool: 'get_raw' })
    expect(server.logged.join()).not.toContain(SECRET)
  })
})

describe('a redirect', () => {
  const redirectOnce = (status, location) => (request, response) =>
    (api.requests.length === 1 ? replyWith(status, '', { location }) : replyWith(200, { id: 'b' }))(request, response)

  test.each([301, 302, 303, 307, 308])('of %i to another origin is not followed', async (status) => {
    api.answer = replyWith(status, '', { location: `${elsewhere.url}/x` })
    expect((await call('get_raw')).code).toBe('upstream_misconfigured')
    expect((await call('send_email')).result.isError).toBe(true)
    expect(elsewhere.requests).toEqual([])
  })

  test.each([
    [307, 'POST', '{"by":"Acme"}'],
    [303, 'GET', ''],
  ])('of %i within the origin is followed with %s', async (status, method, body) => {
    api.answer = redirectOnce(status, '/moved')
    expect((await call('send_email')).output).toEqual({ id: 'b' })
    expect(api.last).toMatchObject({ method, url: '/moved', body, headers: { 'x-org': 'org 1' } })
  })

  test('that would turn a POST into a GET is no success', async () => {
    api.answer = redirectOnce(301, '/moved')
    expect((await call('send_email')).code).toBe('upstream_misconfigured')
    expect(api.requests).toHaveLength(1)
  })

  test('ends if it goes round', async () => {
    api.answer = replyWith(302, '', { location: '/again' })
    expect((await call('get_raw')).code).toBe('upstream_misconfigured')
  })
})

describe('an acting call', () => {
  const hangUp = (_request, response) => response.socket.destroy()
  const breakOff = (_request, response) => response.writeHead(200).write('{"id', () => response.socket.destroy())

  test.each([
    ['hangs up', hangUp],
    ['stays silent', () => {}],
    ['fails', replyWith(500)],
    ['has a gateway that gives up', replyWith(504)],
  ])('may have happened, and is neither repeated nor charged, when the upstream %s', async (_how, answer) => {
    await call('get_raw')
    Object.assign(api, { answer, requests: [] })
    const before = await balance()
    const { result, sentence } = await call('send_slowly', { maxCredits: 3 })
    expect(result._meta['lintel/error']).toEqual({ code: 'upstream_unavailable', retryAfter: 7, mayHaveHappened: true })
    expect(sentence).toMatch(/may have happened\. Nothing was charged/)
    expect([api.requests.length, await balance()]).toEqual([1, before])
  })

  test.each([
    ['breaks off', breakOff],
    ['lacks a required field', replyWith(200, { name: 'a' })],
    ['is not JSON', replyWith(200, 'OK')],
  ])('is not to be repeated when its reply %s', async (_how, answer) => {
    api.answer = answer
    expect((await call('send_email')).sentence).toMatch(/was carried out.*Do not repeat it/)
  })

  test('that never reached the upstream may be tried again', async () => {
    expect((await call('send_down')).sentence).toMatch(/not answering\. Try again in 5 seconds/)
  })

  test('unlike a reading one, which is sent again over a dead connection and ends at its deadline', async () => {
    await call('get_raw')
    api.requests = []
    api.answer = (request, response) =>
      (api.requests.length === 1 ? hangUp : replyWith(200, 'again'))(request, response)
    expect((await call('get_plain')).sentence).toBe('again')

    api.answer = (_request, response) => response.writeHead(200).write('never ends')
    expect((await call('get_slow')).sentence).toMatch(/not answering\. Try again/)
  })

  test('is charged its price or its quote, and is audited', async () => {
    const before = await balance()
    await call('send_paid', { subject: 'Hi', maxCredits: 3, idempotencyKey: 'k' })
    expect(JSON.parse(api.last.body)).toEqual({ subject: 'Hi' })
    const { result } = await call('send_quoted', { pages: 2, maxCredits: 9 })
    expect(result._meta['lintel/charge'].credits).toBe(2)
    expect((await call('send_paid', { maxCredits: 2 })).code).toBe('over_max_credits')
    expect([api.requests.length, before - (await balance())]).toEqual([2, 5])
    const [{ detail }] =
      await server.sql`select detail from lintel.audit where action = 'call' order by id desc limit 1`
    expect(detail).toMatchObject({ tool: 'send_quoted', credits: 2 })
  })

  test('whose outcome is open is audited, and uses up its key unless the upstream has failed or is sent the key', async () => {
    const send = (idempotencyKey) => call('send_slowly', { maxCredits: 3, idempotencyKey })
    const audited = async () => (await server.sql`select from lintel.audit where action = 'call'`).length
    const before = [await audited(), await balance()]
    api.answer = () => {}
    const unknown = await send('open')
    api.answer = replyWith(500)
    await send('failed')
    expect([await audited(), await balance()]).toEqual([before[0] + 2, before[1]])

    api.answer = replyWith(204)
    expect((await send('open')).result).toEqual(unknown.result)
    expect(api.requests).toHaveLength(2)
    expect((await send('failed')).code).toBeUndefined()

    Object.assign(api, { answer: replyWith(502), requests: [] })
    for (const tool of ['send_email', 'send_email', 'send_keyed', 'send_keyed'])
      await call(tool, { idempotencyKey: 'lost' })
    expect(api.requests.map(({ headers }) => headers['idempotency-key'])).toEqual([undefined, 'lost', 'lost'])
  })

  test('with replay runs once for each key, even after a trial', async () => {
    const lapsed = await server.caller({ externalId: 'lapsed', trialEndsAt: new Date(0) })
    const send = (subject, idempotencyKey) => lapsed.call('send_email', { subject, idempotencyKey })
    api.answer = (request, response) => replyWith(200, { id: String(api.requests.length) })(request, response)
    const twins = await Promise.all([send('Hi', 'one'), send('Hi', 'one')])
    expect(twins.map(({ output }) => output)).toEqual([{ id: '1' }, { id: '1' }])
    expect((await send('Other', 'one')).code).toBe('idempotency_conflict')
    expect((await send('Hi', 'two')).output).toEqual({ id: '2' })
    expect((await send('Hi')).output).toEqual({ id: '3' })
  })
})
