import { once } from 'node:events'
import { connect, createServer } from 'node:http2'
import { text } from 'node:stream/consumers'
import { gzipSync } from 'node:zlib'
import { getRequestListener } from '@hono/node-server'
import express from 'express'
import Fastify from 'fastify'
import { Hono } from 'hono'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { createLintel } from '../server/mount.js'
import { createTestDatabase } from '../test-support/database.js'
import { notes } from '../test-support/notes.js'
import { App, allow } from './test-support/app.js'
import { serveLocally } from './test-support/local-server.js'
import { SDKS, signInWith } from './test-support/sdks.js'
import { hiddenIn, tokenIn, Visitor } from './test-support/visitor.js'
import { MOST_A_MINUTE } from './throttle.js'

const HOST_COOKIES = ['_session', '_interaction', '_interaction_resume'].map((name) => `${name}=host; Path=/`)
const JSON_TYPE = { 'content-type': 'application/json' }
const REGISTRATION = JSON.stringify({ redirect_uris: ['https://app.example/callback'] })
const databases = []
let front = null
let host = null
let agents = null
let root = null

async function start(path, account) {
  const database = await createTestDatabase(notes.definition.folder)
  databases.push(database)
  const base = front.origin + path
  const lintel = await createLintel(notes, { ...database.settings, publicUrl: base, logLevel: 'silent' })
  await lintel.accounts.create(account)
  return { ...lintel, base, account }
}

beforeAll(async () => {
  front = await serveLocally((request, response) => host(request, response))
  agents = await start('/agents', 'Acme')
  root = await start('', 'Beta')
})
afterAll(async () => {
  front?.close()
  await Promise.all([agents?.close(), root?.close()])
  for (const database of databases) await database.remove()
})

// Each host has a page at `/` that sets its cookies and shows those that it was sent.
function inExpress(mount) {
  const app = express().use(express.json(), express.urlencoded({ extended: true }))
  mount(app)
  return app.get('/', (request, response) =>
    response.set('set-cookie', HOST_COOKIES).send(`Host ${request.get('cookie')}`),
  )
}

const HOSTS = {
  Express: () => inExpress((app) => app.use(agents.node, root.node)),
  async Fastify() {
    const app = Fastify()
    for (const lintel of [agents, root]) {
      app.addHook('onRequest', (request, reply, done) => lintel.node(request.raw, reply.raw, done))
    }
    app.get('/', (request, reply) => reply.header('set-cookie', HOST_COOKIES).send(`Host ${request.headers.cookie}`))
    await app.ready()
    return app.routing
  },
  Hono() {
    const app = new Hono()
    const to = (lintel) => (c) => lintel.fetch(c.req.raw, { address: c.env.incoming.socket.remoteAddress })
    app.get('/', (c) => c.text(`Host ${c.req.header('cookie')}`, 200, { 'set-cookie': HOST_COOKIES }))
    for (const path of ['/agents/*', '/.well-known/:document/agents/*']) app.all(path, to(agents))
    app.all('*', to(root))
    return getRequestListener(app.fetch)
  },
}

const browser = () => new Visitor(fetch, front.origin)
const signIn = async (visitor, lintel) => visitor.open((await lintel.accounts.link(lintel.account)).url)

/** The app's request comes first, and must last through the sign-in. */
const personAt = (lintel) => async (url) => {
  const visitor = browser()
  await visitor.open('/')
  expect((await visitor.open(url)).status).toBe(401)
  return (await allow(visitor, await signIn(visitor, lintel))).left
}

async function expectToConnect(sdk) {
  const { whoami, kept } = await signInWith(sdk, agents.url, personAt(agents))
  expect(await whoami()).toMatchObject({ account: 'Acme' })
  const before = kept.tokens.refresh_token
  kept.tokens.access_token = 'no longer known'
  expect(await whoami()).toMatchObject({ account: 'Acme' })
  expect(kept.tokens.refresh_token).not.toBe(before)
}

async function statusAt({ url }, token) {
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' })
  return (await fetch(url, { method: 'POST', headers: { ...JSON_TYPE, authorization: `Bearer ${token}` }, body }))
    .status
}

test.each([SDKS[1], SDKS[2]])('$name signs in where the host hands on only what is under the path', async (sdk) => {
  host = inExpress((app) => app.use('/agents', agents.node))
  expect((await fetch(`${front.origin}/.well-known/oauth-authorization-server/agents`)).status).toBe(404)
  await expectToConnect(sdk)
})

test("SDK 1.10 signs in once the host leads it from the origin's metadata", async () => {
  const metadata = '/.well-known/oauth-authorization-server'
  host = inExpress((app) =>
    app.use(agents.node).get(metadata, (_, response) => response.redirect(`${metadata}/agents`)),
  )
  await expectToConnect(SDKS[0])
})

test("a host keeps the origin's documents, and the path itself", async () => {
  host = express().use(agents.node, (_request, response) => response.send('Host'))
  const bare = [
    'oauth-authorization-server',
    'oauth-protected-resource',
    'oauth-protected-resource/mcp',
    'openid-configuration',
  ]
  for (const path of [
    '/',
    '/agents',
    '/agents/',
    '/docs',
    '/oauth/authorize',
    ...bare.map((name) => `/.well-known/${name}`),
  ]) {
    expect(await (await fetch(front.origin + path)).text(), path).toBe('Host')
  }
})

test('a body that the host has unpacked is read as it is now', async () => {
  host = HOSTS.Express()
  const init = { method: 'POST', headers: { ...JSON_TYPE, 'content-encoding': 'gzip' } }
  const register = (body) => fetch(`${agents.base}/oauth/register`, { ...init, body: gzipSync(body) })
  expect((await register(REGISTRATION)).status).toBe(201)
  const swollen = JSON.stringify({ ...JSON.parse(REGISTRATION), unused: 'x'.repeat(60_000) })
  expect(await (await register(swollen)).json()).toMatchObject({ error: 'invalid_request' })
})

test('an app registers and asks over HTTP/2', async () => {
  const server = createServer((request, response) => agents.node(request, response))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const session = connect(`http://127.0.0.1:${server.address().port}`)
  onTestFinished(() => session.close(() => server.close()))
  async function send(url, { method = 'GET', headers, body } = {}) {
    const { pathname, search } = new URL(url)
    const stream = session.request({ ':method': method, ':path': pathname + search, ...headers }).end(body)
    const [{ ':status': status, location = '' }] = await once(stream, 'response')
    return new Response(await text(stream), { status, headers: { location } })
  }
  const app = await App.register(send, agents.base)
  expect(app.response.status).toBe(201)
  expect((await send(app.authorizationUrl())).headers.get('location')).toMatch(/^\/agents\/oauth\/consent\//)
})

test('registrations count by the address that the host gives, and no header changes it', async () => {
  async function register(lintel, address, forged = '192.0.2.200') {
    const headers = { ...JSON_TYPE, 'x-forwarded-for': forged, forwarded: `for=${forged}`, 'x-real-ip': forged }
    const request = new Request(`${lintel.base}/oauth/register`, { method: 'POST', headers, body: '{}' })
    return (await lintel.fetch(request, { address })).status
  }
  for (const address of [undefined, '192.0.2.1']) {
    for (let sent = 0; sent < MOST_A_MINUTE.registrations; sent++) {
      expect(await register(agents, address, `198.51.100.${sent}`)).toBe(400)
    }
    expect(await register(agents, address)).toBe(429)
  }
  expect([await register(agents, '127.0.0.1'), await register(root, '192.0.2.1')]).toEqual([400, 400])
})

// Hono comes last, since its server replaces the global Request and Response.
describe.each(Object.keys(HOSTS))('in %s', (name) => {
  beforeAll(async () => {
    host = await HOSTS[name]()
  })

  test.each([SDKS[1], SDKS[2]])('$name signs in, calls and refreshes', expectToConnect)

  test('a person signs in, reads the docs, creates and revokes a key, and signs out', async () => {
    const visitor = browser()
    await visitor.open('/')
    const page = await signIn(visitor, agents)
    expect((await visitor.open('/agents/docs')).text).toContain(agents.url)

    const fields = { ...hiddenIn(page), name: `Café & ${name}`, scopes: ['notes:read', 'notes:write'] }
    const token = tokenIn(await visitor.submit(page, '/agents/settings/keys', fields))
    const key = (await agents.keys.list({ account: 'Acme' })).find((one) => one.name === fields.name)
    expect([key.scopes, await statusAt(agents, token)]).toEqual([fields.scopes, 200])
    const revoked = await visitor.submit(page, `/agents/settings/keys/${key.id}/revoke`)
    expect([revoked.text, await statusAt(agents, token)]).toEqual([expect.stringContaining('The key is revoked'), 401])

    expect((await visitor.open('/')).html).toBe('Host _session=host; _interaction=host; _interaction_resume=host')
    expect((await visitor.submit(page, '/agents/settings/sign-out')).text).toContain('You are signed out')
    expect([...visitor.cookies.values()].map(({ pair }) => `${pair}; Path=/`)).toEqual(HOST_COOKIES)
  })

  test('one browser goes through two instances at once, which share nothing', async () => {
    const visitor = browser()
    const [inner, outer] = [await App.register(fetch, agents.base), await App.register(fetch, root.base)]
    for (const app of [inner, outer]) await visitor.open(app.authorizationUrl())
    const consents = [await signIn(visitor, root), await signIn(visitor, agents)]
    const tokens = []
    for (const [index, app] of [outer, inner].entries()) {
      const { left } = await allow(visitor, consents[index])
      expect(left.searchParams.get('iss')).toBe(app.origin)
      tokens.push((await app.redeem(left.searchParams.get('code'))).access_token)
    }
    const statuses = tokens.flatMap((token) => [statusAt(root, token), statusAt(agents, token)])
    expect(await Promise.all(statuses)).toEqual([200, 401, 401, 200])

    await visitor.submit(consents[1], '/agents/settings/sign-out')
    expect((await visitor.open('/agents/settings')).status).toBe(401)
    expect((await visitor.open('/settings')).text).toContain('usage of Beta')
  })
})
