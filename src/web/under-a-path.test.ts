import { exportJWK, generateKeyPair, SignJWT } from 'jose'
import { expect, onTestFinished, test } from 'vitest'
import { crowd } from '../test-support/crowd.js'
import { useNotesServer } from '../test-support/notes.js'
import { send } from '../test-support/wire.js'
import { MOST_BODY_BYTES } from './oauth/endpoints.js'
import { App, allow } from './test-support/app.js'
import { serveIssuer } from './test-support/issuer.js'
import { instanceBeside } from './test-support/variant.js'
import { addressesIn, hiddenIn, signedIn, through, Visitor } from './test-support/visitor.js'

const ORIGIN = 'https://api.example'
const PUBLIC = `${ORIGIN}/v1.0/Agents`
const BASE = new URL(PUBLIC).pathname
const server = useNotesServer({ settings: { publicUrl: PUBLIC }, overlay: { http: { bodyTimeout: '1s' } } })
const get = (url) => through(server)(url, { redirect: 'manual' })

async function beside(settings) {
  const instance = await instanceBeside(server, settings)
  onTestFinished(instance.close)
  return instance
}

test('every link, form, redirect and cookie of every page lies under the path', async () => {
  const { id: accountId, name: account } = await server.accounts.create('crawled')
  await crowd(server.sql, accountId, { keys: 40, entries: 20 })
  const pages = []
  const visitor = new Visitor(async (url, init) => {
    expect(url.href.startsWith(`${PUBLIC}/`), url.href).toBe(true)
    return through(server)(url, init)
  }, ORIGIN)
  const see = async (opening) => pages[pages.push(await opening) - 1]
  const followed = new Set()
  /** One of each kind: the same path with the same parameters' names. */
  async function crawl() {
    for (const page of pages) {
      for (const url of addressesIn(page)) {
        expect(url.href.startsWith(`${PUBLIC}/`), `${url} on ${page.url}`).toBe(true)
        const kind = url.pathname.replace(/[\da-f-]{36}/, 'ID') + [...url.searchParams.keys()].slice(-1)
        if (followed.has(kind)) continue
        followed.add(kind)
        expect((await see(visitor.open(url))).status, url.href).not.toBe(404)
      }
    }
  }

  const app = await App.register(through(server), PUBLIC)
  for (const path of ['/settings', '/settings/nothing', '/settings/sign-in?token=used', '/oauth/authorize']) {
    await see(visitor.open(PUBLIC + path))
  }
  await see(visitor.open(app.authorizationUrl()))
  const consent = await see(visitor.open((await server.accounts.link(account)).url))
  const { left } = await allow(visitor, consent)
  await see(visitor.open(consent.url))
  await app.redeem(left.searchParams.get('code'))
  expect((await see(visitor.open(consent.url))).text).toContain('The app is connected')
  const settings = await see(visitor.open(`${BASE}/settings`))
  await see(visitor.open(`${BASE}/settings/keys?find=x`))
  await see(visitor.open(`${BASE}/settings/sign-in?token=used`))
  await see(visitor.submit({ html: '' }, `${BASE}/settings/sign-out`))
  const fields = { ...hiddenIn(settings), name: 'New', scopes: 'notes:read' }
  expect((await see(visitor.submit(settings, settings.url, fields))).text).toContain(`"url": "${PUBLIC}/mcp"`)
  await crawl()
  const reached = ['/docs', '/.well-known/openapi.json', '/settings/keys/ID/limit', '/settings/keyskeys']
  expect([...followed]).toEqual(expect.arrayContaining(reached.map((kind) => BASE + kind)))

  await visitor.submit(settings, `${BASE}/settings/sign-out`)
  const paths = visitor.setCookies.map((line) => /; path=([^;]+)/i.exec(line)[1])
  expect(paths.filter((path) => !`${path}/`.startsWith(`${BASE}/`))).toEqual([])
  expect(visitor.setCookies.filter((line) => !/; secure/i.test(line) || line.startsWith('__Host-'))).toEqual([])
  expect(visitor.setCookies).toContainEqual(expect.stringMatching(/^__Secure-notes-mcp\.\w{8}-session=\w/))
})

test('a server of its own leads to the docs, and knows its pages only under the path', async () => {
  for (const path of ['/', BASE, `${BASE}/`])
    expect((await get(ORIGIN + path)).headers.get('location')).toBe(`${BASE}/docs`)
  const typeAt = async (url) => (await get(url)).headers.get('content-type')
  expect([await typeAt(`${PUBLIC}/docs/x`), await typeAt(`${ORIGIN}/docs`)]).toEqual([
    'text/html; charset=utf-8',
    'application/json',
  ])
  expect((await (await get(`${PUBLIC}/.well-known/openapi.json`)).json()).servers).toEqual([{ url: PUBLIC }])
})

test('the metadata is under the path and where the RFCs put it', async () => {
  const read = async (url) => (await get(url)).json()
  const named = /resource_metadata="(.*)"/.exec((await server.wire().ping()).headers['www-authenticate'])[1]
  expect(named).toBe(`${PUBLIC}/.well-known/oauth-protected-resource/mcp`)
  const ofResource = await read(named)
  expect(ofResource).toMatchObject({ resource: `${PUBLIC}/mcp`, authorization_servers: [PUBLIC] })
  expect(await read(`${ORIGIN}/.well-known/oauth-protected-resource${BASE}/mcp`)).toEqual(ofResource)

  const ofServer = await read(`${ORIGIN}/.well-known/oauth-authorization-server${BASE}`)
  expect(ofServer).toMatchObject({ issuer: PUBLIC, token_endpoint: `${PUBLIC}/oauth/token` })
  expect(await read(`${PUBLIC}/.well-known/oauth-authorization-server`)).toEqual(ofServer)
  const asOpenId = await read(`${PUBLIC}/.well-known/openid-configuration`)
  expect(asOpenId).toMatchObject(ofServer)
  expect(await read(asOpenId.jwks_uri)).toEqual({ keys: [] })
})

test('a token is issued for the endpoint or the public URL, and not for the rest of the origin', async () => {
  const { visitor } = await signedIn(server, (await server.caller()).account)
  const app = await App.register(through(server), PUBLIC)
  for (const resource of [`${PUBLIC}/mcp`, `${PUBLIC}/`]) {
    expect((await app.connect(visitor, { parameters: { resource } })).status).toBe(200)
  }
  for (const resource of [ORIGIN, `${ORIGIN}/mcp`, `${PUBLIC}/other/mcp`]) {
    expect((await visitor.open(app.authorizationUrl({ resource }))).left.searchParams.get('error')).toBe(
      'invalid_target',
    )
  }
})

test('a signed assertion names the token endpoint under the path', async () => {
  const { visitor } = await signedIn(server, (await server.caller()).account)
  const { publicKey, privateKey } = await generateKeyPair('ES256')
  const jwks = { keys: [await exportJWK(publicKey)] }
  const app = await App.register(through(server), PUBLIC, { token_endpoint_auth_method: 'private_key_jwt', jwks })
  async function statusFor(aud) {
    const { client_id } = app.registration
    const claims = new SignJWT({ iss: client_id, sub: client_id, aud, jti: crypto.randomUUID() })
    const proof = {
      client_assertion_type: 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer',
      client_assertion: await claims.setProtectedHeader({ alg: 'ES256' }).setExpirationTime('1m').sign(privateKey),
    }
    return (await app.redeem(await app.code(visitor), proof)).status
  }
  expect([await statusFor(`${PUBLIC}/oauth/token`), await statusFor(`${ORIGIN}/oauth/token`)]).toEqual([200, 401])
})

test('one browser is signed in as someone else under each of two paths, one within the other', async () => {
  const inner = await beside({ publicUrl: `${PUBLIC}/eu` })
  const route = (url, init) => through(url.href.startsWith(`${PUBLIC}/eu/`) ? inner : server)(url, init)
  const visitor = new Visitor(route, ORIGIN)
  const { account } = await server.caller()
  await visitor.open((await server.accounts.link(account, { user: 'ann' })).url)
  expect((await visitor.open(`${BASE}/eu/settings`)).status).toBe(401)
  await visitor.open((await inner.accounts.link(account, { user: 'bob' })).url)
  expect((await visitor.open(`${BASE}/settings`)).text).toContain('usage of ann')
  expect((await visitor.open(`${BASE}/eu/settings`)).text).toContain('usage of bob')
})

test('an outside issuer and a sign-in provider follow the path', async () => {
  const issuer = await serveIssuer({ signsIn: true })
  onTestFinished(issuer.close)
  const instance = await beside({ oauthIssuer: issuer.url, oidcIssuer: issuer.url, oidcClientId: 'lintel' })
  await server.accounts.create('Outsider', { externalId: 'outsider' })
  const statusFor = async (aud) => (await instance.wire(await issuer.sign({ aud, sub: 'outsider' })).ping()).status
  expect([await statusFor(`${PUBLIC}/mcp`), await statusFor(`${ORIGIN}/mcp`)]).toEqual([200, 401])

  const visitor = new Visitor(through(instance), ORIGIN)
  const asked = (await visitor.open(`${BASE}/settings`)).left.searchParams
  expect(asked.get('redirect_uri')).toBe(`${PUBLIC}/settings/oidc/callback`)
  const refused = await visitor.open(`${asked.get('redirect_uri')}?state=${asked.get('state')}&error=access_denied`)
  expect(refused.text).toContain('did not confirm who you are')
  expect(addressesIn(refused).map(String)).toContain(`${PUBLIC}/settings/oidc?afresh`)

  const again = (await visitor.open(`${BASE}/settings/keys`)).left.searchParams
  const code = await issuer.sign({ aud: 'lintel', sub: 'outsider', nonce: again.get('nonce') ?? undefined })
  const page = await visitor.open(`${again.get('redirect_uri')}?state=${again.get('state')}&code=${code}`)
  expect([page.status, page.url.href]).toEqual([200, `${PUBLIC}/settings/keys`])
  expect(page.text).toContain('Outsider')
})

test('a body that is too large or too slow is refused as OAuth has it, and logged', async () => {
  const headers = { 'content-type': 'application/x-www-form-urlencoded' }
  const post = (body) => send(`${server.origin}${BASE}/oauth/token`, { headers, body })
  const ofSize = (bytes) => 'client_id=unknown&unused='.padEnd(bytes, 'x')
  expect((await post(ofSize(MOST_BODY_BYTES))).json.error).toBe('invalid_client')

  server.logged.length = 0
  const inChunks = (request) => request.write(ofSize(MOST_BODY_BYTES), () => request.end('x'))
  const stalled = (request) => request.write('client_id=')
  for (const body of [ofSize(MOST_BODY_BYTES + 1), inChunks, stalled]) {
    expect(await post(body)).toMatchObject({
      status: 400,
      headers: { 'access-control-allow-origin': '*' },
      json: { error: 'invalid_request', error_description: 'failed to parse the request body' },
    })
  }
  expect(server.logged.filter((line) => line.includes('token request refused'))).toHaveLength(3)
})
