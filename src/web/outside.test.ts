import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose'
import Provider from 'oidc-provider'
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest'
import { readSettings } from '../runtime/settings.js'
import { notes } from '../test-support/notes.js'
import { startServer } from '../test-support/server.js'
import { App, allow } from './test-support/app.js'
import { serveLocally } from './test-support/local-server.js'
import { variantOf } from './test-support/variant.js'
import { signedIn, Visitor } from './test-support/visitor.js'

let server = null
let issuer = null
let identityProvider = null
let handleAtProvider = null
const keySet = { keys: [], isDown: false, fetches: 0 }

async function publishKey() {
  const { publicKey, privateKey } = await generateKeyPair('ES256')
  const kid = crypto.randomUUID()
  keySet.keys.push({ ...(await exportJWK(publicKey)), kid })
  return { privateKey, kid }
}

beforeAll(async () => {
  issuer = await serveLocally((request, response) => {
    if (keySet.isDown) return response.writeHead(502).end('Bad gateway')
    if (request.url === '/keys') return response.end(JSON.stringify({ ...keySet, fetches: keySet.fetches++ }))
    if (request.url !== '/.well-known/oauth-authorization-server/tenant') return response.writeHead(404).end()
    response.end(JSON.stringify({ issuer: `${issuer.origin}/tenant`, jwks_uri: `${issuer.origin}/keys` }))
  })
  identityProvider = await serveLocally((request, response) => handleAtProvider(request, response))
  const settings = {
    oauthIssuer: `${issuer.origin}/tenant`,
    oidcIssuer: identityProvider.origin,
    oidcClientId: 'lintel',
    oidcClientSecret: 'a secret',
    oidcScopes: ['org'],
    accountClaim: 'org_id',
  }
  server = await startServer(notes, { settings })
  await server.accounts.create('Acme', { externalId: '42', credits: 100 })
})
afterAll(async () => {
  await server?.close()
  issuer.close()
  identityProvider.close()
})

describe('an outside issuer', () => {
  const now = () => Math.floor(Date.now() / 1000)
  let key = null
  let user = null
  beforeAll(async () => {
    key = await publishKey()
  })
  beforeEach(() => {
    user = crypto.randomUUID()
    keySet.isDown = false
  })

  const claimsWith = (changes) => ({
    iss: `${issuer.origin}/tenant`,
    aud: server.url,
    sub: user,
    org_id: 42,
    client_id: 'agent',
    scope: 'openid notes:write',
    jti: crypto.randomUUID(),
    iat: now() - 10,
    exp: now() + 600,
    ...changes,
  })
  async function bearer(changes, { privateKey, kid } = key, alg = 'ES256') {
    return server.wire(await new SignJWT(claimsWith(changes)).setProtectedHeader({ alg, kid }).sign(privateKey))
  }
  const statusOf = async (wire) => (await (await wire).ping()).status
  const reasonsLogged = () =>
    server.logged.map((line) => JSON.parse(line)).flatMap(({ msg, reason }) => (msg === 'token refused' ? reason : []))

  test('is named in the metadata, in place of the built-in server', async () => {
    const metadata = await (await fetch(`${server.origin}/.well-known/oauth-protected-resource/mcp`)).json()
    expect(metadata.authorization_servers).toEqual([`${issuer.origin}/tenant`])
    expect((await fetch(`${server.origin}/oauth/token`, { method: 'POST' })).status).toBe(404)
  })

  test('that is down from the start means 503, while keys carry on', async () => {
    keySet.isDown = true
    const wire = await bearer()
    expect([await statusOf(wire), await statusOf(server.caller()), await statusOf(bearer({ iss: 'other' }))]).toEqual([
      503, 200, 401,
    ])
    keySet.isDown = false
    expect(await statusOf(wire)).toBe(200)
  })

  test("has its claims mapped to an account, a user and each token's own scopes", async () => {
    const [writer, reader] = [await bearer(), await bearer({ scope: undefined, scp: ['notes:read'] })]
    expect((await writer.call('whoami')).output).toMatchObject({ account: 'Acme', user })
    expect((await reader.call('create_note', { text: 'a' })).status).toBe(403)
    expect((await writer.call('create_note', { text: 'a' })).output).toHaveProperty('noteId')
    expect(await server.keys.list({ user })).toMatchObject([{ kind: 'grant', name: 'agent' }])
  })

  test("has its tokens held to the account's own limits", async () => {
    const wire = await bearer()
    expect(await statusOf(wire)).toBe(200)
    await server.limits.set('Acme', 'key-messages', 1)
    expect(await statusOf(wire).finally(() => server.limits.unset('Acme', 'key-messages'))).toBe(429)
    expect(await statusOf(wire)).toBe(200)
  })

  test('gets the one 401 for every token that is not good, and the log has the reason', async () => {
    const stranger = { ...(await generateKeyPair('ES256')), kid: key.kid }
    await server.accounts.create('Unverified', { externalId: 'new', verified: false })
    const bad = [
      [bearer({ aud: 'https://other.example/mcp' }), 'it is for another audience'],
      [bearer({ aud: undefined }), 'it is for another audience'],
      [bearer({ aud: undefined, client_id: server.url }), 'it is for another audience'],
      [bearer({ exp: now() - 1 }), 'it has expired'],
      [bearer({ exp: now() - 300 }), 'it has expired'],
      [bearer({ exp: undefined }), 'one of its times is missing or wrong'],
      [bearer({ nbf: now() + 300 }), 'one of its times is missing or wrong'],
      [bearer({ iss: issuer.origin }), 'it is from another issuer'],
      [bearer({ typ: 'ID' }), 'it is an ID token, not an access token'],
      [bearer({ scope: undefined, nonce: 'n', at_hash: 'h' }), 'it is an ID token, not an access token'],
      [bearer({ org_id: 'unknown' }), 'no account has the externalId that it names'],
      [bearer({ org_id: 'new', sub: 'newcomer' }), 'its account is not verified'],
      [bearer({ org_id: ['42'] }), 'it lacks the claim that names its account or user'],
      [bearer({ sub: undefined }), 'it lacks the claim that names its account or user'],
      [bearer({ sub: 'a\u0000b' }), 'it lacks the claim that names its account or user'],
      [bearer({}, stranger), 'its signature is wrong'],
      [bearer({}, { privateKey: new Uint8Array(32), kid: key.kid }, 'HS256'), 'its algorithm is not accepted'],
      [server.wire(`${new UnsecuredJWT(claimsWith()).encode()}x`), 'its algorithm is not accepted'],
      [server.wire('a.b.c'), 'it is not a signed JWT'],
      [server.wire('an-opaque-token'), 'it is not a signed JWT'],
    ]
    const { text } = await server.wire('lintel_unknown').ping()
    for (const [wire, reason] of bad) {
      server.logged.length = 0
      expect(await (await wire).ping()).toMatchObject({ status: 401, text })
      expect(reasonsLogged()).toEqual([reason])
      expect(server.logged.join('')).not.toMatch(/eyJ|opaque-token/)
    }
    expect(await server.keys.list({ user })).toEqual([])
  })

  test('has the reason logged when a token that worked stops', async () => {
    const [ending, revoked, unseen] = [
      await bearer(),
      await bearer({ client_id: 'b' }),
      await bearer({ client_id: 'b' }),
    ]
    expect([await statusOf(ending), await statusOf(revoked)]).toEqual([200, 200])
    const idOf = async (app) => (await server.keys.list({ user })).find(({ name }) => name === app).id
    await server.sql`update lintel.tokens set expires_at = now() where key_id = ${await idOf('agent')}`
    await server.keys.revoke(await idOf('b'))
    server.logged.length = 0
    expect([await statusOf(ending), await statusOf(revoked), await statusOf(unseen)]).toEqual([401, 401, 401])
    expect(reasonsLogged()).toEqual([
      'it has expired',
      ...Array(2).fill('its app was disconnected after it was issued'),
    ])
    const requests = server.logged.map((line) => JSON.parse(line)).filter(({ msg }) => msg === 'request')
    expect(requests).toMatchObject([
      { reason: 'token_expired', keyId: await idOf('agent') },
      ...Array(2).fill({ reason: 'revoked', keyId: await idOf('b') }),
    ])
  })

  test('keeps the daily limit over new tokens, and old ones out after a disconnection', async () => {
    const [used, unseen] = [await bearer(), await bearer()]
    await used.call('buy_note', { price: 8, maxCredits: 8 })
    const [{ id }] = await server.keys.list({ user })
    const { visitor, page } = await signedIn(server, { externalId: '42' }, { user })
    await visitor.submit(page, `/settings/keys/${id}/limit`, { dailyCredits: '10' })
    await visitor.submit(page, `/settings/keys/${id}/revoke`)
    expect([await statusOf(used), await statusOf(unseen), await statusOf(bearer({ iat: undefined }))]).toEqual([
      401, 401, 401,
    ])

    const later = await bearer({ iat: now() + 2 })
    expect((await later.call('buy_note', { price: 8, maxCredits: 8 })).code).toBe('daily_limit')
    expect([await statusOf(used), await statusOf(unseen)]).toEqual([401, 401])
  })

  test('may rotate its keys, and is not flooded by made-up ones', async () => {
    expect(await statusOf(bearer())).toBe(200)
    expect(await statusOf(bearer({}, await publishKey()))).toBe(200)
    const unfetched = await publishKey()
    keySet.isDown = true
    expect([await statusOf(bearer({}, unfetched)), await statusOf(bearer())]).toEqual([503, 200])

    keySet.isDown = false
    const before = keySet.fetches
    const statuses = await Promise.all(
      Array.from({ length: 20 }, (_, kid) => statusOf(bearer({}, { ...key, kid: `${kid}` }))),
    )
    expect(new Set(statuses)).toEqual(new Set([401]))
    expect(keySet.fetches - before).toBeLessThanOrEqual(3)
  })
})

describe('an OpenID Connect provider', () => {
  const ORGANISATIONS = { ann: '42', eve: '43' }
  let person = null

  beforeAll(() => {
    for (const method of ['info', 'warn']) vi.spyOn(console, method).mockImplementation(() => {})
    const provider = new Provider(identityProvider.origin, {
      clients: [
        { client_id: 'lintel', client_secret: 'a secret', redirect_uris: [`${server.origin}/settings/oidc/callback`] },
      ],
      claims: { org: ['org_id'] },
      features: { devInteractions: { enabled: false } },
      findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, org_id: ORGANISATIONS[sub] }) }),
    })
    const handle = provider.callback()
    handleAtProvider = async (request, response) => {
      if (!request.url.startsWith('/interaction/')) return handle(request, response)
      const grant = new provider.Grant({ accountId: person, clientId: 'lintel' })
      grant.addOIDCScope('openid org')
      const result = { login: { accountId: person }, consent: { grantId: await grant.save() } }
      await provider.interactionFinished(request, response, result)
    }
  })
  const browser = () => new Visitor(fetch, server.origin, identityProvider.origin)

  test('signs a user in to their own part of their account', async () => {
    person = 'ann'
    await server.key('Acme', { user: 'ann', name: 'Key of Ann' })
    await server.key('Acme', { user: 'bob', name: 'Key of Bob' })
    const { text } = await browser().open('/settings/keys')
    expect(text).toMatch(/ann at Acme.*Key of Ann/)
    expect(text).not.toContain('Key of Bob')
  })

  test('signs in somebody who opened Settings at localhost', async () => {
    person = 'ann'
    const atLocalhost = server.origin.replace('127.0.0.1', 'localhost')
    const { text } = await new Visitor(fetch, atLocalhost, server.origin, identityProvider.origin).open(
      '/settings/keys',
    )
    expect(text).toContain('ann at Acme')
  })

  test.each(['eve', 'someone with no organisation'])('does not let %s in', async (name) => {
    person = name
    const page = await browser().open('/settings/keys')
    expect([page.status, page.text]).toEqual([403, expect.stringContaining('You have no account')])
  })

  test('has its answer count only in the browser that asked', async () => {
    person = 'ann'
    const start = async () => {
      const visitor = new Visitor(fetch, server.origin)
      return { visitor, atProvider: (await visitor.open('/settings/keys')).left }
    }
    const [asker, other] = [await start(), await start()]
    const { left: callback } = await new Visitor(fetch, identityProvider.origin).open(asker.atProvider)
    expect((await browser().open(callback)).status).toBe(400)
    expect((await other.visitor.open(callback)).status).toBe(400)
    expect((await asker.visitor.open(callback)).status).toBe(200)
  })

  describe('with an app that waits', () => {
    let send = null
    let visitor = null
    let app = null
    beforeEach(async () => {
      person = 'ann'
      send ??= variantOf(server, { settings: { oauthIssuer: null } })
      visitor = new Visitor(send, server.origin)
      app = await App.register(send, server.origin)
    })
    const answerTo = async ({ left }) => (await new Visitor(fetch, identityProvider.origin).open(left)).left

    test('signs in from two tabs, each of which goes its own way, also after Back', async () => {
      const tabs = [await visitor.open(app.authorizationUrl()), await visitor.open('/settings/keys')]
      const answers = [await answerTo(tabs[0]), await answerTo(tabs[1])]
      expect((await visitor.open('/settings/oidc/callback?state=other&code=a')).status).toBe(400)
      const [consent, settings] = [await visitor.open(answers[0]), await visitor.open(answers[1])]
      expect([consent.text, settings.url.pathname]).toEqual([
        expect.stringContaining('Allow Test app'),
        '/settings/keys',
      ])
      for (const [index, { url }] of [consent, settings].entries()) {
        expect(await visitor.open(answers[index])).toMatchObject({ status: 200, url })
      }
      expect((await allow(visitor, consent)).left.searchParams.has('code')).toBe(true)
    })

    test.each([
      ['cancels', ({ left }) => `/settings/oidc/callback?error=access_denied&state=${left.searchParams.get('state')}`],
      ['has no account', answerTo],
    ])('lets somebody who %s try again or cancel the request, also after a reload', async (_, answer) => {
      person = 'eve'
      const callback = await answer(await visitor.open(app.authorizationUrl()))
      for (const page of [await visitor.open(callback), await visitor.open(callback)]) {
        const [, action, request] = /action="(.*?([\w-]+))"/.exec(page.html)
        expect(page.html).toMatch(new RegExp(`href="/settings/oidc[^"]*request=${request}"`))
        expect(page.headers.get('content-security-policy')).not.toContain('form-action')
        const { left } = await visitor.submit(page, action, { decision: 'deny' })
        expect(left.searchParams.get('error')).toBe('access_denied')
      }
    })

    test('keeps only the latest sign-ins that were begun', async () => {
      let last = null
      for (let count = 0; count < 12; count++) last = await visitor.open('/settings/keys')
      expect(visitor.cookies.size).toBe(8)
      expect((await visitor.open(await answerTo(last))).status).toBe(200)
    })
  })
})

test.each([
  [{ oauthIssuer: 'http://issuer.example' }, 'LINTEL_OAUTH_ISSUER has'],
  [{ signInUrl: 'javascript:x' }, 'LINTEL_SIGN_IN_URL has'],
  [{ oidcIssuer: 'https://id.example' }, 'LINTEL_OIDC_CLIENT_ID must be too'],
  [{ oauthAudience: 'api' }, 'LINTEL_OAUTH_ISSUER must be too'],
  [{ oauthScopePrefix: 'api/' }, 'LINTEL_OAUTH_ISSUER must be too'],
  [{ oauthDefaultScopes: ['notes:read'] }, 'LINTEL_OAUTH_ISSUER must be too'],
])('%o stops the start', (settings, message) => expect(() => readSettings(settings)).toThrow(message))
