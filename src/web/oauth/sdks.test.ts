import { networkInterfaces } from 'node:os'
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import { sweep } from '../../store/sweep.js'
import { POSTGRES } from '../../test-support/database.js'
import { notes } from '../../test-support/notes.js'
import { startServer } from '../../test-support/server.js'
import { send } from '../../test-support/wire.js'
import { allow } from '../test-support/app.js'
import { CHROMIUM, launchChromium } from '../test-support/chromium.js'
import { balancer, serveLocally } from '../test-support/local-server.js'
import { SDKS, signInWith } from '../test-support/sdks.js'
import { fetchTrusting, selfSigned } from '../test-support/tls.js'
import { instanceBeside } from '../test-support/variant.js'
import { signedIn } from '../test-support/visitor.js'

const HAS_IPV6 = Object.values(networkInterfaces()).some((all) => all.some(({ address }) => address === '::1'))
// Fewer than the calls that meet an expiry together.
const overlay = { limits: { connections: { counts: 'key-exchanges', per: 'ip', max: 3, window: '60s' } } }
let front = null
let server = null
let second = null
let account = null

beforeAll(async () => {
  front = await balancer()
  const settings = { publicUrl: front.origin }
  server = await startServer(notes, { overlay, settings })
  second = await (POSTGRES
    ? startServer(notes, { overlay, settings, database: server.database })
    : instanceBeside(server))
  front.instances.push(server, second)
})
afterAll(async () => {
  front.close()
  await second?.close()
  await server?.close()
})
beforeEach(async () => {
  await server.sql`delete from lintel.uses`
  account = (await server.accounts.create(crypto.randomUUID())).name
})
afterEach(() => vi.unstubAllGlobals())

const grants = () => server.keys.list({ account })
const expire = () => server.sql`update lintel.tokens set expires_at = now() - interval '1 day'`

/** Somebody who is signed in at `instance`, and allows what an app asks. */
async function person(instance, choices) {
  const { visitor } = await signedIn(instance, account, { user: 'ann', send: fetch })
  return async (url) => (await allow(visitor, await visitor.open(url), choices)).left
}

/** Another instance behind a balancer of its own, whose public URL has the host `name`. */
async function deploy(name, options) {
  const { origin, port, instances, close } = await balancer(options)
  const instance = await instanceBeside(server, { publicUrl: `${new URL(origin).protocol}//${name}:${port}` })
  instances.push(instance)
  onTestFinished(close)
  onTestFinished(instance.close)
  return { instance, port }
}

/** Holds each 401 until there are `count`, so that all the calls meet the expiry whatever the machine's pace. */
function holdRefusals(count) {
  const realFetch = fetch
  const held = []
  vi.stubGlobal('fetch', async (...request) => {
    const response = await realFetch(...request)
    if (response.status !== 401 && response.status !== 429) return response
    await new Promise((resolve) => {
      if (held.push(resolve) >= count) for (const release of held) release()
    })
    return response
  })
}

describe.each(SDKS)('$name', (sdk) => {
  test('goes from a bare 401 to a tool call, and survives parallel calls across each expiry', async () => {
    const { client, kept, whoami } = await signInWith(sdk, `${front.origin}/mcp`, await person(server))
    expect((await client.listTools()).tools.map(({ name }) => name)).toContain('whoami')
    expect(await whoami()).toMatchObject({ account, user: 'ann' })

    for (const count of [8, 2]) {
      const before = kept.tokens.refresh_token
      await expire()
      await sweep(server.runtime.database, { auditDays: 1, limitsMs: {} })
      holdRefusals(count)
      const answers = await Promise.all(Array.from({ length: count }, whoami))
      vi.unstubAllGlobals()
      expect(answers).toMatchObject(Array(count).fill({ account, user: 'ann' }))
      expect(kept.tokens.refresh_token).not.toBe(before)
      await server.sql`update lintel.oauth_records set consumed_at = consumed_at - interval '1 hour'`
    }
    expect(kept.authorizationUrl).toBeUndefined()
    expect(await grants()).toMatchObject([{ kind: 'grant', revokedAt: null }])
  })

  // Holding a refresh token, 1.x answers a 403 by refreshing, and never asks for more.
  test(sdk.isV2 ? 'steps up after a 403' : 'asks again once it is disconnected', async () => {
    const reader = await person(server, { scopes: 'notes:read' })
    const { client, consent } = await signInWith(sdk, `${front.origin}/mcp`, reader)
    const write = () => client.callTool({ name: 'create_note', arguments: { text: 'Hello' } })
    // SDK 1.10 prints each refresh that fails.
    const printing = vi.spyOn(console, 'error').mockImplementation(() => {})
    onTestFinished(() => printing.mockRestore())
    if (!sdk.isV2) await server.keys.revoke((await grants())[0].id)
    await expect(write()).rejects.toThrow(/Unauthorized/i)
    await consent(await person(server, sdk.isV2 && { scopes: ['notes:read', 'notes:write'] }))
    expect((await write()).structuredContent).toHaveProperty('noteId')
    expect(await grants()).toMatchObject([{ kind: 'grant', scopes: ['notes:read', 'notes:write'] }])
  })
})

test.for([
  { sdk: SDKS[0], called: 'localhost', known: '127.0.0.1' },
  { sdk: SDKS[2], called: 'localhost', known: '127.0.0.1' },
  { sdk: SDKS[1], called: '127.0.0.1', known: 'localhost' },
  { sdk: SDKS[2], called: '[::1]', known: 'localhost', host: '::1' },
])('$sdk.name may say $called to a server that says $known', async ({ sdk, called, known, host }, { skip }) => {
  skip(host === '::1' && !HAS_IPV6)
  const { instance, port } = await deploy(known, { host })
  const { publicUrl } = instance.runtime
  const realFetch = fetch
  // Not every machine resolves localhost to ::1, where alone this balancer listens.
  if (host) vi.stubGlobal('fetch', (url, init) => realFetch(String(url).replace(publicUrl, instance.origin), init))
  const { whoami } = await signInWith(sdk, `http://${called}:${port}/mcp`, await person(instance))
  await expire()
  expect(await whoami()).toMatchObject({ account })
})

test("a request's headers choose only among this machine's names for the same port", async () => {
  const remote = await instanceBeside(server, { publicUrl: 'https://mcp.example', trustedProxies: ['127.0.0.1'] })
  onTestFinished(remote.close)
  const cases = [
    [server, `LocalHost:${front.port}`, `http://localhost:${front.port}`],
    [server, `[::1]:${front.port}`, `http://[::1]:${front.port}`],
    [server, 'localhost:1', front.origin],
    [server, `192.0.2.1:${front.port}`, front.origin],
    [remote, 'localhost', 'https://mcp.example'],
    [remote, `localhost:${remote.port}`, 'https://mcp.example'],
  ]
  for (const [{ origin, runtime }, host, expected] of cases) {
    const get = (path) => send(origin + path, { method: 'GET', headers: { host, 'x-forwarded-host': host } })
    expect((await get('/.well-known/oauth-protected-resource/mcp')).json, host).toMatchObject({
      resource: `${expected}/mcp`,
      authorization_servers: [runtime.publicUrl],
    })
    expect((await get('/mcp')).headers['www-authenticate']).toContain(`resource_metadata="${expected}/.well-known/`)
  }
})

describe.skipIf(!CHROMIUM && process.env.CI !== 'true')('with a person in Chromium', () => {
  let browser = null
  let callback = null
  beforeAll(async () => {
    browser = await launchChromium()
    callback = await serveLocally((_request, response) => response.end('Back at the app'))
  })
  afterAll(async () => {
    callback?.close()
    await browser?.close()
  })

  /** The app's request comes first, so that its cookies must last through the sign-in. */
  async function signInAndAllow(page, instance, authorizationUrl) {
    await page.goto(String(authorizationUrl))
    await page.goto((await instance.accounts.link(account)).url)
    const cookies = await page.context().cookies()
    await page.getByRole('button', { name: 'Allow', exact: true }).click()
    await page.getByText('Back at the app').waitFor()
    return { cookies, left: new URL(page.url()) }
  }

  test('over https, every cookie is Secure', async () => {
    const tls = selfSigned()
    const { instance } = await deploy('127.0.0.1', { tls })
    const page = await browser.newPage({ ignoreHTTPSErrors: true })
    async function answer(url) {
      const { cookies, left } = await signInAndAllow(page, instance, url)
      expect(cookies.map(({ name }) => name)).toEqual(
        expect.arrayContaining(['__Host-notes-mcp-session', 'lintel-consent']),
      )
      expect(cookies.filter(({ secure, httpOnly }) => !secure || !httpOnly)).toEqual([])
      return left
    }
    const options = { fetch: fetchTrusting(tls), redirectUrl: callback.origin }
    const { whoami } = await signInWith(SDKS[2], `${instance.runtime.publicUrl}/mcp`, answer, options)
    await expire()
    expect(await whoami()).toMatchObject({ account })
  })

  test('a request that is opened at localhost goes on after a link to 127.0.0.1', async () => {
    const page = await browser.newPage()
    const atLocalhost = (url) => String(url).replace('//127.0.0.1', '//localhost')
    const answer = async (url) => (await signInAndAllow(page, server, atLocalhost(url))).left
    const { whoami } = await signInWith(SDKS[1], atLocalhost(`${front.origin}/mcp`), answer, {
      redirectUrl: callback.origin,
    })
    expect(await whoami()).toMatchObject({ account })
  })
})
