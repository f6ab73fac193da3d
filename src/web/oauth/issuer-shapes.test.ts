import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { useNotesServer } from '../../test-support/notes.js'
import { serveIssuer } from '../test-support/issuer.js'
import { SDKS, signInWith } from '../test-support/sdks.js'
import { instanceBeside } from '../test-support/variant.js'

const BOTH = ['notes:read', 'notes:write']
const server = useNotesServer()
let issuer = null

beforeAll(async () => {
  issuer = await serveIssuer()
  await server.accounts.create('Acme', { externalId: 'acme' })
})
afterAll(() => issuer?.close())

async function deploy(settings) {
  const instance = await instanceBeside(server, { oauthIssuer: issuer.url, oauthAudience: 'api', ...settings })
  onTestFinished(instance.close)
  return instance
}
const sign = (claims) => issuer.sign({ sub: 'acme', aud: 'api', ...claims })

/** Whether the token may read, and whether it may write. */
async function statusesOf(instance, token) {
  const wire = instance.wire(token)
  return [(await wire.call('echo')).status, (await wire.call('create_note', { text: 'a' })).status]
}

// `claims` gives a token's claims for the scopes that were allowed. `asks` is what a client must ask for.
describe.each([
  {
    name: 'Entra, for a person',
    settings: { oauthScopePrefix: 'api://notes/', oauthAudience: 'api://notes, 6e74172b', accountClaim: 'tid' },
    asks: 'api://notes/notes:read api://notes/notes:write',
    claims: (scopes) => ({ aud: '6e74172b', tid: 'acme', sub: 'ann', azp: 'agent', scp: scopes.join(' '), ver: '2.0' }),
  },
  {
    name: 'Entra, with app roles',
    settings: { oauthScopeClaim: 'scp, roles', oauthRequestScopes: ['api://notes/.default'], accountClaim: 'tid' },
    asks: 'api://notes/.default',
    claims: (roles) => ({ tid: 'acme', sub: 'robot', appid: 'agent', roles, ver: '1.0' }),
  },
  {
    name: 'Cognito',
    settings: { oauthScopePrefix: 'https://notes.example/', oauthAudience: 'agent' },
    asks: 'https://notes.example/notes:read https://notes.example/notes:write',
    claims: (scopes) => ({
      aud: undefined,
      client_id: 'agent',
      token_use: 'access',
      scope: ['openid', ...scopes.map((scope) => `https://notes.example/${scope}`)].join(' '),
    }),
  },
  {
    name: 'Auth0',
    settings: { oauthScopeClaim: 'permissions' },
    asks: 'notes:read notes:write',
    claims: (permissions) => ({ aud: ['api', `${issuer.url}/userinfo`], azp: 'agent', scope: 'openid', permissions }),
  },
  {
    name: 'Keycloak',
    settings: {
      oauthScopeClaim: 'realm_access.roles,resource_access.mcp.example.roles',
      oauthRequestScopes: ['openid'],
    },
    asks: 'openid',
    claims: ([first, ...rest]) => ({
      aud: ['api', 'account'],
      typ: 'Bearer',
      azp: 'agent',
      scope: 'openid profile email',
      realm_access: { roles: ['offline_access', first] },
      resource_access: { 'mcp.example': { roles: rest }, account: { roles: ['notes:write'] } },
    }),
  },
])('$name', ({ settings, asks, claims }) => {
  test('is asked for scopes by its own names, and its tokens have just those that they hold', async () => {
    const instance = await deploy(settings)
    const { client } = await signInWith(SDKS[1], `${instance.origin}/mcp`, async ({ searchParams }) => {
      expect(searchParams.get('scope')).toBe(asks)
      return new URL(`?code=${await sign(claims(BOTH))}`, searchParams.get('redirect_uri'))
    })
    const { structuredContent } = await client.callTool({ name: 'create_note', arguments: { text: 'a' } })
    expect(structuredContent).toHaveProperty('noteId')

    const reader = await sign(claims(['notes:read']))
    expect(await statusesOf(instance, reader)).toEqual([200, 403])
    expect(await statusesOf(instance, await sign(claims([])))).toEqual([403, 403])
    const { headers } = await instance.wire(reader).call('create_note', { text: 'a' })
    expect(/ scope="(.*?)"/.exec(headers['www-authenticate'])[1].split(' ').sort()).toEqual(asks.split(' '))
  })
})

test('default scopes are for a token that holds none, and widen no other', async () => {
  const instance = await deploy({ oauthDefaultScopes: BOTH })
  expect(await statusesOf(instance, await sign({ scope: 'openid profile' }))).toEqual([200, 200])
  expect(await statusesOf(instance, await sign())).toEqual([200, 200])
  expect(await statusesOf(instance, await sign({ scope: 'openid notes:read' }))).toEqual([200, 403])
  await expect(deploy({ oauthDefaultScopes: ['openid'] })).rejects.toThrow(
    `LINTEL_OAUTH_DEFAULT_SCOPES has "openid", but must be among the spec's scopes (notes:read, notes:write).`,
  )
})

test.each([
  [{ oauthScopeClaim: 'roles' }, { roles: 'notes:read,other', scope: 'notes:write' }, [200, 403]],
  [{ oauthScopeClaim: 'roles' }, { roles: [1, null, 'no notes:write', { name: 'notes:read' }] }, [403, 403]],
  [{ oauthScopeClaim: 'https://acme.example/roles' }, { 'https://acme.example/roles': 'a, notes:read' }, [200, 403]],
  [{ oauthScopeClaim: 'roles' }, { roles: 'no notes:write' }, [403, 403]],
  [{ oauthScopeClaim: 'https://acme.example/scopes' }, { 'https://acme.example/scopes': 'a notes:read' }, [200, 403]],
  [{}, { scp: ['notes:read notes:write'] }, [200, 200]],
  [{ oauthScopeClaim: 'roles', oauthScopePrefix: 'mcp.' }, { roles: ['mcp.notes:read', 'notes:write'] }, [200, 403]],
  [{ oauthScopePrefix: 'api://notes/' }, { scp: 'api://notes/notes:read api://other/notes:write' }, [200, 403]],
  [{ oauthScopePrefix: 'api://notes/' }, { scope: 'notes:write' }, [403, 403]],
  [{ oauthAudience: 'agent' }, { aud: undefined, client_id: 'stranger' }, [401, 401]],
  [{ oauthAudience: 'agent' }, { aud: 'other', client_id: 'agent' }, [401, 401]],
  [{ oauthAudience: 'agent' }, { aud: 'agent', token_use: 'id' }, [401, 401]],
  [{ oauthDefaultScopes: BOTH }, { nonce: 'n' }, [401, 401]],
  [{ oauthDefaultScopes: BOTH }, { at_hash: 'h' }, [401, 401]],
  [{ oauthScopeClaim: 'scp,roles' }, { nonce: 'n', roles: BOTH }, [401, 401]],
  [{ oauthDefaultScopes: BOTH }, { nonce: 'n', scope: 'openid' }, [200, 200]],
  [{ oauthDefaultScopes: BOTH }, { nonce: 'n', typ: 'Bearer' }, [200, 200]],
  [{}, { nonce: 'n', scp: 'notes:read' }, [200, 403]],
  [{ accountClaim: 'org.id' }, { org: { id: 'acme' }, sub: 'ann', scope: 'notes:read' }, [200, 403]],
])('with %j, %j gets %j', async (settings, claims, statuses) => {
  expect(await statusesOf(await deploy(settings), await sign(claims))).toEqual(statuses)
})

test("the scopes that an operator sets outlast the app's next tokens, and a disconnection", async () => {
  const instance = await deploy()
  const writer = () => sign({ azp: 'narrowed', scope: 'notes:write' })
  const first = await writer()
  expect(await statusesOf(instance, first)).toEqual([200, 200])
  const { id } = (await server.keys.list()).find(({ name }) => name === 'narrowed')
  await server.keys.update(id, { scopes: ['notes:read'] })
  for (const token of [await writer(), first]) expect(await statusesOf(instance, token)).toEqual([200, 403])

  await server.sql`update lintel.keys set revoked_at = now() - interval '1 minute' where id = ${id}`
  const later = await writer()
  expect(await statusesOf(instance, later)).toEqual([200, 403])
  await server.keys.update(id, { scopes: BOTH })
  expect(await statusesOf(instance, later)).toEqual([200, 200])
})

test('a token may be for the endpoint under another name of this machine', async () => {
  const instance = await deploy({ oauthAudience: null })
  const token = await sign({ aud: `http://localhost:${instance.port}/mcp`, scope: 'notes:read' })
  expect(await statusesOf(instance, token)).toEqual([200, 403])
})

test("the log explains a token without the spec's scopes, which works once the setting is mended", async () => {
  const token = await sign({ azp: 'puzzled', scope: 'openid api/notes:read', permissions: [] })
  server.logged.length = 0
  expect(await statusesOf(await deploy(), token)).toEqual([403, 403])
  expect(server.logged.map((line) => JSON.parse(line))).toContainEqual(
    expect.objectContaining({
      msg: "a token holds none of the spec's scopes",
      found: '{"scope":["openid","api/notes:read"]}',
      expected: JSON.stringify(BOTH),
      claims: expect.stringContaining('permissions'),
    }),
  )
  expect(await statusesOf(await deploy({ oauthScopePrefix: 'api/' }), token)).toEqual([200, 403])
})
