import { once } from 'node:events'
import { createServer } from 'node:net'
import { exportJWK, generateKeyPair, SignJWT } from 'jose'
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest'
import { useNotesServer } from '../../test-support/notes.js'
import { App, allow } from '../test-support/app.js'
import { serveLocally } from '../test-support/local-server.js'
import { variantOf } from '../test-support/variant.js'
import { signedIn } from '../test-support/visitor.js'
import { MOST_A_MINUTE } from '../throttle.js'

const PUBLIC = 'https://mcp.example'
const PUBLISHER = 'https://app.example'
const server = useNotesServer({ settings: { publicUrl: PUBLIC } })
const realFetch = fetch
let site = null
let requests = 0
let answer = null
let instance = null
let document = null
let app = null
let visitor = null

/** As after a restart, or at another instance: nothing is remembered but what the database holds. */
function restart(settings) {
  instance = variantOf(server, { settings })
}
const publish = (body) => (_request, response) => response.end(JSON.stringify(body))
const withStatus = (status) => (_request, response) => response.writeHead(status).end()
const failures = () => server.logged.map((line) => JSON.parse(line)).filter(({ url }) => url === document.client_id)
const passAYear = () =>
  server.sql`update lintel.oauth_records set expires_at = expires_at - interval '1 year' where model = 'Document'`

/** Sends what is meant for the publisher to the local site, which only works without the guard of private addresses. */
function reachSite({ isGuarded = false } = {}) {
  vi.stubGlobal('fetch', (url, { dispatcher, ...init }) =>
    realFetch(site.origin + new URL(url).pathname, isGuarded ? { ...init, dispatcher } : init),
  )
}

beforeAll(async () => {
  site = await serveLocally((request, response) => {
    requests++
    answer(request, response)
  })
})
afterAll(() => site.close())
beforeEach(async () => {
  await server.sql`delete from lintel.uses`
  restart()
  reachSite()
  const send = (...request) => instance(...request)
  const client_id = `${PUBLISHER}/${crypto.randomUUID()}.json`
  document = { client_id, client_name: 'Published app', redirect_uris: [`${PUBLISHER}/callback`] }
  answer = publish(document)
  app = new App(send, PUBLIC, document)
  requests = 0
  ;({ visitor } = await signedIn(server, (await server.accounts.create(crypto.randomUUID())).name, { send }))
})
afterEach(() => vi.unstubAllGlobals())

const OUTAGES = [
  ['a dropped connection', (request) => request.socket.destroy(), 'closed'],
  ['a 503', withStatus(503), 'status 503'],
  ['a 404', withStatus(404), 'status 404'],
  ['a redirect', (_request, response) => response.writeHead(302, { location: '/' }).end(), 'status 302'],
  ['a page', (_request, response) => response.end('<h1>Back soon</h1>'), 'JSON'],
  ['some other JSON', publish({ error: 'maintenance' }), 'neither'],
  ['no end of text', publish('x'.repeat(100_000)), 'bytes'],
]

test('the last good copy serves whatever the outage, however long ago it was fetched, and the log says so', async () => {
  let pair = await app.connect(visitor)
  await passAYear()
  for (const [name, outage, detail] of OUTAGES) {
    answer = outage
    restart()
    pair = await app.refresh(pair)
    expect(pair.status, name).toBe(200)
    expect(failures().at(-1)).toMatchObject({
      reason: 'its last good copy serves',
      detail: expect.stringContaining(detail),
    })
  }
  expect((await app.connect(visitor)).status).toBe(200)
})

test('with no copy the answer is 503 at every step, and nothing is lost', async () => {
  const pair = await app.connect(visitor)
  const consent = await visitor.open(app.authorizationUrl())
  await server.sql`delete from lintel.oauth_records where model = 'Document'`
  restart()
  for (const [name, outage] of OUTAGES) {
    answer = outage
    const refused = await app.refresh(pair)
    expect([refused.status, refused.error, refused.headers.get('retry-after')], name).toEqual([
      503,
      'temporarily_unavailable',
      '30',
    ])
  }
  expect((await app.post('revoke', { token: pair.access_token })).status).toBe(503)
  for (const url of [app.authorizationUrl(), consent.url]) {
    expect(await visitor.open(url)).toMatchObject({
      status: 503,
      text: expect.stringContaining('could not be checked'),
    })
  }
  expect(failures().at(-1).reason).toBe('there is no copy of it')

  answer = publish(document)
  expect((await app.refresh(pair)).status).toBe(200)
  expect((await allow(visitor, consent)).left.searchParams.has('code')).toBe(true)
})

test('a new version replaces the copy, a refused one does not, and a 410 withdraws it', async () => {
  async function consentWith(next) {
    answer = next
    restart()
    return (await visitor.open(app.authorizationUrl())).text
  }
  expect(await consentWith(publish(document))).toContain('Published app')
  const renamed = { ...document, client_name: 'Renamed app', logo_uri: '', jwks_uri: null, tos_uri: null }
  expect(await consentWith(publish(renamed))).toContain('Renamed app')
  expect(await consentWith(publish({ ...document, client_secret: 'public' }))).toContain('could not be connected')
  expect(await consentWith(withStatus(500))).toContain('Renamed app')
  expect(await consentWith(withStatus(410))).toContain('could not be connected')
  expect(await consentWith(withStatus(500))).toContain('could not be checked')
})

test('the copy of a client that never got a token is not kept', async () => {
  await visitor.open(app.authorizationUrl())
  await passAYear()
  answer = withStatus(500)
  restart()
  expect((await visitor.open(app.authorizationUrl())).status).toBe(503)
})

test('requests that come together share a fetch, and count as one', async () => {
  const burst = Array.from({ length: MOST_A_MINUTE['client-documents'] + 1 }, () => app.post('revoke', { token: 'a' }))
  expect(new Set((await Promise.all(burst)).map(({ status }) => status))).toEqual(new Set([200]))
  expect(requests).toBe(1)
})

test("a client's key set has a copy too", async () => {
  const { publicKey, privateKey } = await generateKeyPair('ES256')
  const keys = [await exportJWK(publicKey)]
  const signing = { ...document, token_endpoint_auth_method: 'private_key_jwt', jwks_uri: `${PUBLISHER}/keys` }
  const proof = async () => ({
    client_assertion_type: 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer',
    client_assertion: await new SignJWT({ iss: document.client_id, sub: document.client_id, aud: PUBLIC })
      .setProtectedHeader({ alg: 'ES256' })
      .setJti(crypto.randomUUID())
      .setExpirationTime('1m')
      .sign(privateKey),
  })
  const withKeys = (ofKeys) => (request, response) =>
    (request.url === '/keys' ? ofKeys : publish(signing))(request, response)

  answer = withKeys(withStatus(502))
  const code = await app.code(visitor)
  expect(await app.redeem(code, await proof())).toMatchObject({ status: 503, error: 'temporarily_unavailable' })
  answer = withKeys(publish({ keys }))
  const pair = await app.redeem(code, await proof())
  await passAYear()
  answer = withStatus(502)
  restart()
  expect((await app.refresh(pair, await proof())).status).toBe(200)
})

test('a private address is not asked, and only the log says why', async () => {
  reachSite({ isGuarded: true })
  const page = await visitor.open(app.authorizationUrl())
  expect([page.status, requests]).toEqual([503, 0])
  expect(failures()[0].detail).toContain('special-use')
  expect(page.text).not.toContain('special-use')
})

test.each(['127.0.0.1', 'localhost'])('no connection is opened to %s', async (host) => {
  vi.unstubAllGlobals()
  const connected = vi.fn((socket) => socket.destroy())
  const listener = createServer(connected)
  onTestFinished(() => void listener.close())
  await once(listener.listen(0, '127.0.0.1'), 'listening')
  document.client_id = `https://${host}:${listener.address().port}/client.json`
  expect((await app.refresh({ refresh_token: 'a' })).status).toBe(503)
  expect([connected.mock.calls.length, failures()[0].detail]).toEqual([0, expect.stringContaining('special-use')])
})

test('a setting stops advertising documents, and clients that have one carry on', async () => {
  const isAdvertised = async () =>
    (await (await instance(`${PUBLIC}/.well-known/oauth-authorization-server`)).json())
      .client_id_metadata_document_supported
  const pair = await app.connect(visitor)
  expect(await isAdvertised()).toBe(true)
  restart({ oauthClientDocuments: false })
  answer = withStatus(502)
  expect([await isAdvertised(), (await app.refresh(pair)).status]).toEqual([false, 200])
})
