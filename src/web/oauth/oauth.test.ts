import { exportJWK, generateKeyPair, SignJWT } from 'jose'
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest'
import { storeUnavailable } from '../../store/errors.js'
import { POSTGRES } from '../../test-support/database.js'
import { notes, useNotesServer } from '../../test-support/notes.js'
import { startServer } from '../../test-support/server.js'
import { App, allow } from '../test-support/app.js'
import { variantOf } from '../test-support/variant.js'
import { signedIn, through, Visitor } from '../test-support/visitor.js'
import { MOST_A_MINUTE } from '../throttle.js'

// Everything here runs as behind a TLS proxy, and on Postgres each request goes to the other of two instances.
const PUBLIC = 'https://mcp.example'
const settings = { publicUrl: PUBLIC }
const server = useNotesServer({ settings })
let second = null
let send = null
let account = null
let visitor = null

beforeAll(async () => {
  second = POSTGRES && (await startServer(notes, { settings, database: server.database }))
  send = through(server, second || server)
})
afterAll(() => second?.close())
beforeEach(async () => {
  await server.sql`delete from lintel.uses`
  account = (await server.accounts.create(crypto.randomUUID(), { credits: 100 })).name
  ;({ visitor } = await signedIn(server, account, { user: 'ann', send }))
})
afterEach(() => vi.restoreAllMocks())

const register = (metadata) => App.register(send, PUBLIC, metadata)
const statusWith = async ({ access_token }) => (await server.wire(access_token).ping()).status
const buy = ({ access_token }, price) => server.wire(access_token).call('buy_note', { price, maxCredits: price })
const grants = () => server.keys.list({ account })

describe('consent', () => {
  test('shows the app as text, where it returns to, and the scopes asked for', async () => {
    const app = await register({ client_name: '<b>Bold</b>\u202e\u0000 app' })
    const page = await visitor.open(app.authorizationUrl({ scope: 'notes:read openid', state: 'a\u0000b' }))
    expect(page.text).toMatch(/Allow <b>Bold<\/b> app to use.*app\.example.*Read your notes.*Daily credit limit/)
    expect(page.html).not.toMatch(/<b>|notes:write/)
    expect((await allow(visitor, page, { scopes: 'notes:write' })).status).toBe(400)

    const { left } = await allow(visitor, page)
    expect(Object.fromEntries(left.searchParams)).toEqual({ code: expect.any(String), state: 'a\u0000b', iss: PUBLIC })
    expect(visitor.setCookies.filter((line) => !/secure/i.test(line) || !/httponly/i.test(line))).toEqual([])
    expect((await visitor.open(page.url)).text).toContain('no longer open')
  })

  test('a denied, forged or borrowed request grants nothing', async () => {
    const page = await visitor.open((await register()).authorizationUrl())
    expect((await allow(visitor, page, { csrf: 'forged' })).status).toBe(403)
    const victim = await signedIn(server, account, { send })
    expect((await victim.visitor.open(page.url)).status).toBe(400)
    expect(
      (await victim.visitor.submit(victim.page, page.url, { decision: 'allow', scopes: 'notes:read' })).status,
    ).toBe(400)

    expect((await allow(visitor, page, { decision: 'deny' })).left.searchParams.get('error')).toBe('access_denied')
    expect(await grants()).toEqual([])
  })

  test('with nobody signed in, it says how to get a link and goes on once one is opened', async () => {
    const app = await register()
    const browser = new Visitor(send, PUBLIC)
    expect((await browser.open(app.authorizationUrl())).text).toMatch(/Test app wants.*lintel accounts link/)
    const page = await browser.open((await server.accounts.link(account)).url)
    const { left } = await allow(browser, page)
    expect(await statusWith(await app.redeem(left.searchParams.get('code')))).toBe(200)
  })

  test.each([
    [{ code_challenge: undefined, code_challenge_method: undefined }, 'invalid_request'],
    [{ code_challenge_method: 'plain' }, 'invalid_request'],
    [{ resource: 'https://other.example/mcp' }, 'invalid_target'],
    [{ prompt: 'none' }, 'consent_required'],
  ])('%o is sent back as %s', async (parameters, error) => {
    const { left } = await visitor.open((await register()).authorizationUrl(parameters))
    expect(left.searchParams.get('error')).toBe(error)
  })

  test.each([{ redirect_uri: 'https://other.example/' }, { client_id: 'unknown' }])(
    '%o gets a page',
    async (parameters) => {
      const page = await visitor.open((await register()).authorizationUrl(parameters))
      expect([page.status, page.text]).toEqual([400, expect.stringContaining('could not be connected')])
    },
  )
})

describe('a grant', () => {
  test('has its scopes and daily limit, and no new consent resets its spending', async () => {
    const app = await register()
    const reader = await app.connect(visitor, { parameters: { scope: 'notes:read' }, choices: { dailyCredits: '10' } })
    expect((await buy(reader, 1)).status).toBe(403)
    const writer = await app.connect(visitor)
    expect((await buy(reader, 1)).status).toBe(403)
    expect((await buy(writer, 8)).code).toBeUndefined()
    expect((await buy(await app.connect(visitor), 8)).code).toBe('daily_limit')

    await server.keys.revoke((await grants())[0].id)
    const again = await app.connect(visitor)
    expect((await buy(again, 8)).code).toBe('daily_limit')
    expect([await statusWith(writer), (await app.refresh(writer)).error]).toEqual([401, 'invalid_grant'])
    expect((await server.audit.list(account)).slice(0, 2).map(({ action }) => action)).toEqual([
      'grant.created',
      'grant.revoked',
    ])
  })

  test('is its own for each user, who can disconnect it', async () => {
    const app = await register()
    const bob = await signedIn(server, account, { user: 'bob', send })
    const [ofAnn, ofBob] = [await app.connect(visitor), await app.connect(bob.visitor)]
    const page = await visitor.open('/settings/keys')
    const actions = [...page.html.matchAll(/action="([^"]+\/revoke)"/g)]
    expect(actions).toHaveLength(1)
    expect((await visitor.submit(page, actions[0][1])).text).toContain('No app is connected')
    expect([await statusWith(ofAnn), await statusWith(ofBob)]).toEqual([401, 200])
    expect((await app.refresh(ofAnn)).error).toBe('invalid_grant')
  })

  test('ends when its code is used again', async () => {
    const app = await register()
    const code = await app.code(visitor)
    expect((await app.redeem(code, { code_verifier: 'x'.repeat(43) })).error).toBe('invalid_grant')
    const tokens = await app.redeem(code)
    expect(await statusWith(tokens)).toBe(200)
    expect((await app.redeem(code)).error).toBe('invalid_grant')
    expect([await statusWith(tokens), (await app.refresh(tokens)).error]).toEqual([401, 'invalid_grant'])
  })

  test('leaves no working token when one code is sent several times at once', async () => {
    const app = await register()
    const code = await app.code(visitor)
    const answers = await Promise.all([1, 2, 3, 4].map(() => app.redeem(code)))
    expect(answers.filter(({ error }) => error === 'invalid_grant').length).toBeGreaterThanOrEqual(3)
    for (const answer of answers) expect(await statusWith(answer)).toBe(401)
  })

  test.each(['access_token', 'refresh_token'])('ends when its own app revokes the %s', async (kind) => {
    const app = await register()
    const tokens = await app.connect(visitor)
    await (await register()).post('revoke', { token: tokens[kind] })
    expect(await statusWith(tokens)).toBe(200)
    expect((await app.post('revoke', { token: tokens[kind] })).status).toBe(200)
    expect([await statusWith(tokens), (await app.refresh(tokens)).error]).toEqual([401, 'invalid_grant'])
    expect((await grants())[0].revokedAt).not.toBeNull()
  })

  test('gives no token for another audience, and admits no refresh token', async () => {
    const app = await register()
    const code = await app.code(visitor)
    expect((await app.redeem(code, { resource: 'https://other.example/mcp' })).error).toBe('invalid_target')
    expect(await statusWith({ access_token: (await app.connect(visitor)).refresh_token })).toBe(401)
  })

  test('leaves no secret in the database', async () => {
    const app = await register({ token_endpoint_auth_method: 'client_secret_post' })
    const code = await app.code(visitor)
    const tokens = await app.redeem(code)
    const pending = (await visitor.open(app.authorizationUrl())).url.pathname.split('/').pop()
    const [{ stored }] = await server.sql`select string_agg(row::text, '') as stored from lintel.oauth_records row`
    expect(stored).toContain(app.registration.client_id)
    for (const secret of [code, tokens.access_token, tokens.refresh_token, app.registration.client_secret, pending]) {
      expect(secret.length).toBeGreaterThan(20)
      expect(stored).not.toContain(secret)
    }
    const storedSecret = new RegExp(`${app.registration.client_id}.*?client_secret"+:"+(\\w+)`).exec(stored)[1]
    app.registration.client_secret = storedSecret
    expect((await app.refresh(tokens)).error).toBe('invalid_client')
  })

  test('is not declared dead while the database is away', async () => {
    const app = await App.register(through(server), PUBLIC)
    const tokens = await app.connect(visitor)
    const guard = vi.spyOn(server.runtime.database, 'guard').mockRejectedValue(storeUnavailable('stopped'))
    expect(await app.refresh(tokens)).toMatchObject({ status: 503, error: 'temporarily_unavailable' })
    const browser = new Visitor(through(server), PUBLIC)
    for (const url of [app.authorizationUrl(), '/settings/sign-in?token=a'])
      expect((await browser.open(url)).status).toBe(503)
    guard.mockRestore()
    expect((await app.refresh(tokens)).status).toBe(200)
  })

  test('works for a service with no scopes, in process', async () => {
    const inProcess = variantOf(server, { definition: { scopes: {}, credits: null } })
    const app = await App.register(inProcess, PUBLIC)
    const tokens = await app.connect((await signedIn(server, account, { send: inProcess })).visitor)
    expect(await statusWith(await app.refresh(tokens))).toBe(200)
  })
})

describe('clients', () => {
  test.each([
    [['http://localhost:6274/oauth/callback'], 'http://localhost:6274/oauth/callback'],
    [['http://127.0.0.1/callback'], 'http://127.0.0.1:50123/callback'],
    [['http://[::1]:1/callback'], 'http://[::1]:50123/callback'],
    [['editor://publisher.extension/oauth/callback'], 'editor://publisher.extension/oauth/callback'],
    [['https://editor.example/redirect', 'http://127.0.0.1:33418'], 'https://editor.example/redirect'],
  ])('%j can return to %s, with no scope, and refresh', async (redirect_uris, redirect_uri) => {
    const app = await register({
      redirect_uris,
      grant_types: ['authorization_code'],
      scope: 'mcp',
      logo_uri: '',
      tos_uri: null,
    })
    const tokens = await app.connect(visitor, { parameters: { redirect_uri } })
    expect(tokens.scope).toBe('notes:read notes:write')
    expect(await statusWith(await app.refresh(tokens))).toBe(200)
  })

  test.each(['javascript:alert(1)', 'data:text/html,x', 'http://app.example/callback', 'callback'])(
    '%s cannot be registered',
    async (uri) => expect((await register({ redirect_uris: [uri] })).registration.error).toBe('invalid_redirect_uri'),
  )

  test.each([null, '', ' ', [], {}])('optional metadata that is %j counts as left out', async (blank) => {
    const names = [
      'client_name',
      'client_uri',
      'contacts',
      'scope',
      'grant_types',
      'response_types',
      'jwks_uri',
      'jwks',
    ]
    const ofAuthentication = ['method', 'methods_supported', 'signing_alg'].map((end) => `token_endpoint_auth_${end}`)
    const app = await register(Object.fromEntries([...names, ...ofAuthentication].map((name) => [name, blank])))
    expect(app.registration).toMatchObject({ token_endpoint_auth_method: 'client_secret_basic' })
    expect(Object.values(app.registration)).not.toContainEqual(blank)
    expect(await statusWith(await app.connect(visitor))).toBe(200)
  })

  test('a registration is small', async () => {
    expect((await register({ client_name: 'x'.repeat(5000) })).registration.error).toBe('invalid_client_metadata')
    expect((await register({ software_id: 'x'.repeat(100_000) })).registration.error).toBe('invalid_request')
  })

  test('a client may prove itself with a signed assertion', async () => {
    const { publicKey, privateKey } = await generateKeyPair('ES256')
    const jwks = { keys: [{ ...(await exportJWK(publicKey)), kid: null, x5c: [] }] }
    const app = await register({ token_endpoint_auth_method: 'private_key_jwt', jwks, jwks_uri: null })
    const { client_id } = app.registration
    const claims = { iss: client_id, sub: client_id, aud: PUBLIC, jti: crypto.randomUUID() }
    const proof = {
      client_assertion_type: 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer',
      client_assertion: await new SignJWT(claims)
        .setProtectedHeader({ alg: 'ES256' })
        .setExpirationTime('1m')
        .sign(privateKey),
    }
    expect(await statusWith(await app.redeem(await app.code(visitor), proof))).toBe(200)
    expect((await app.redeem(await app.code(visitor), proof)).error).toBe('invalid_client')
  })

  test('registration is limited for each address, and readable by any page', async () => {
    const apps = await Promise.all(Array.from({ length: MOST_A_MINUTE.registrations + 2 }, () => register()))
    const refused = apps.filter(({ response }) => response.status === 429)
    expect(refused).toHaveLength(2)
    expect(Number(refused[0].response.headers.get('retry-after'))).toBeGreaterThan(0)
    expect((await send(`${PUBLIC}/oauth/register/`, { method: 'POST' })).status).toBe(429)
    for (const { response } of apps) expect(response.headers.get('access-control-allow-origin')).toBe('*')
    const preflight = await send(`${PUBLIC}/.well-known/oauth-protected-resource`, { method: 'OPTIONS' })
    expect(preflight.headers.get('access-control-allow-headers')).toContain('MCP-Protocol-Version')
  })

  test('a client may be known by its metadata document', async () => {
    const client_id = 'https://app.example/client.json'
    const document = { client_id, client_name: 'Published app', redirect_uris: ['http://localhost/callback'] }
    const injected = vi.spyOn(globalThis, 'fetch').mockImplementation(async () => Response.json(document))
    const app = new App(send, PUBLIC, document)
    expect((await visitor.open(app.authorizationUrl())).text).toMatch(/Published app.*Published by app\.example/)
    const tokens = await app.connect(visitor, { parameters: { redirect_uri: 'http://localhost:50123/callback' } })
    expect(await statusWith(await app.refresh(tokens))).toBe(200)
    expect(injected).toHaveBeenCalledWith(client_id, expect.objectContaining({ dispatcher: expect.anything() }))

    const impostor = await visitor.open(app.authorizationUrl({ client_id: 'https://other.example/client.json' }))
    expect([impostor.status, impostor.text]).toEqual([400, expect.stringContaining('does not match')])
  })
})
