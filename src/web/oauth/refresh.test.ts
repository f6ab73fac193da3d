import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest'
import { release } from '../../store/functions.js'
import { useNotesServer } from '../../test-support/notes.js'
import { App } from '../test-support/app.js'
import { instanceBeside } from '../test-support/variant.js'
import { signedIn, through } from '../test-support/visitor.js'
import { MINUTES_AVERAGED, MOST_A_MINUTE } from '../throttle.js'
import { REFRESH_GRACE_SECONDS } from './records.js'

// Each request goes to the other of two instances.
const PUBLIC = 'https://mcp.example'
const server = useNotesServer({ settings: { publicUrl: PUBLIC } })
let second = null
let app = null
let account = null
let visitor = null

beforeAll(async () => {
  second = await instanceBeside(server)
  app = await App.register(through(server, second), PUBLIC)
})
afterAll(() => second?.close())
beforeEach(async () => {
  account = (await server.accounts.create(crypto.randomUUID())).name
  ;({ visitor } = await signedIn(server, account, { send: app.send }))
})

const statusWith = async ({ access_token }) => (await server.wire(access_token).ping()).status
const statusesWith = (pairs) => Promise.all(pairs.map(statusWith))
const refreshAll = (pairs) => Promise.all(pairs.map((pair) => app.refresh(pair)))
const grant = async () => (await server.keys.list({ account }))[0]
const pass = (seconds) =>
  server.sql`update lintel.oauth_records set consumed_at = consumed_at - make_interval(secs => ${seconds})`

async function expectEnded(pairs) {
  expect(await statusesWith(pairs)).toEqual(pairs.map(() => 401))
  expect((await refreshAll(pairs)).map(({ error }) => error)).toEqual(pairs.map(() => 'invalid_grant'))
}

describe('one refresh token, sent several times', () => {
  test('gives each a pair of its own, which works and can be refreshed after the grace period', async () => {
    const first = await app.connect(visitor)
    for (const token of [first.access_token, first.refresh_token]) expect(token).toMatch(/^lintel_[\w-]{43}$/)
    const together = await refreshAll([first, first, first, first])
    const next = await app.refresh(together.pop())
    await pass(REFRESH_GRACE_SECONDS - 10)
    const pairs = [...together, next, await app.refresh(first)]
    expect(new Set(pairs.flatMap((pair) => [pair.access_token, pair.refresh_token])).size).toBe(10)

    await pass(3600)
    const later = await refreshAll(pairs)
    expect(await statusesWith([...pairs, ...later])).toEqual(Array(10).fill(200))
    const [{ stored }] = await server.sql`select string_agg(row::text, '') as stored from lintel.oauth_records row`
    for (const pair of pairs) expect(stored).not.toMatch(new RegExp(`${pair.access_token}|${pair.refresh_token}`))
  })

  test('ends the consent once the grace period is over, which no reuse prolongs', async () => {
    const first = await app.connect(visitor)
    const pairs = [await app.refresh(first)]
    await pass(REFRESH_GRACE_SECONDS - 10)
    pairs.push(await app.refresh(first))
    expect(await statusesWith(pairs)).toEqual([200, 200])
    await pass(11)
    expect((await app.refresh(first)).error).toBe('invalid_grant')
    await expectEnded(pairs)
    expect((await grant()).revokedAt).not.toBeNull()
    expect(server.logged.join('')).toContain('refresh token already used')
  })

  test.each([
    ['the app revokes one pair', ([, pair]) => app.post('revoke', { token: pair.refresh_token })],
    ['the app revokes the replaced token', ([pair]) => app.post('revoke', { token: pair.refresh_token })],
    ['the app is disconnected', async () => server.keys.revoke((await grant()).id)],
    ['the code is used again', (_pairs, code) => app.redeem(code)],
  ])('has no grace once %s', async (_when, end) => {
    const code = await app.code(visitor)
    const first = await app.redeem(code)
    const pairs = [first, ...(await refreshAll([first, first]))]
    await end(pairs, code)
    await expectEnded(pairs)
  })

  test('has no grace for another client', async () => {
    const first = await app.connect(visitor)
    const next = await app.refresh(first)
    expect((await (await App.register(app.send, PUBLIC)).refresh(first)).error).toBe('invalid_grant')
    expect(await statusWith(next)).toBe(200)
  })
})

test('refreshes may come in a burst but not without end, and trying loses nothing', async () => {
  const first = await app.connect(visitor)
  const { id } = await grant()
  const most = MOST_A_MINUTE.refreshes * MINUTES_AVERAGED.refreshes
  await server.sql`
    select ${release(server.sql)}.throttle(${`web refreshes ${id}`}, ${most}, ${MINUTES_AVERAGED.refreshes * 60e6})
    from generate_series(1, ${most - 1}::integer)`
  const last = await app.refresh(first)
  for (const pair of [first, last]) {
    expect(await app.refresh(pair)).toMatchObject({ status: 429, error: 'too_many_requests' })
  }
  await pass(3600)
  await server.sql`delete from lintel.uses`
  expect(await statusWith(await app.refresh(last))).toBe(200)
})

describe('the scopes of a refresh', () => {
  test('are narrowed to the grant', async () => {
    const asked = 'openid notes:read notes:write'
    let pair = await app.connect(visitor, { parameters: { scope: asked }, choices: { scopes: 'notes:read' } })
    for (const scope of [asked, 'notes:write', 'openid', 'offline_access', ' notes:read  "mcp" ', 'constructor', '']) {
      pair = await app.refresh(pair, { scope })
      expect([pair.scope, pair.id_token], scope).toEqual(['notes:read', undefined])
    }
    const wire = server.wire(pair.access_token)
    expect([(await wire.call('echo')).status, (await wire.call('create_note', { text: 'a' })).status]).toEqual([
      200, 403,
    ])
  })

  test('may be fewer for one token, and are not lost for the next', async () => {
    const reader = await app.refresh(await app.connect(visitor), { scope: 'openid notes:read' })
    expect((await server.wire(reader.access_token).call('create_note', { text: 'a' })).status).toBe(403)
    expect([reader.scope, (await app.refresh(reader)).scope]).toEqual(['notes:read', 'notes:read notes:write'])
  })
})

describe('the resource', () => {
  const SPELLINGS = [
    undefined,
    `${PUBLIC}/mcp/`,
    PUBLIC,
    [`${PUBLIC}/`, `${PUBLIC}/mcp`],
    'HTTPS://MCP.example:443/mcp',
  ]

  test.each(SPELLINGS.map((resource, index) => ({ resource, index })))(
    'that was authorized as $resource may be spelt in any way afterwards',
    async ({ resource, index }) => {
      const code = await app.code(visitor, { parameters: { resource } })
      let pair = await app.redeem(code, { resource: SPELLINGS.at(index - 1) })
      for (const spelling of SPELLINGS) {
        expect(pair.scope).toBe('notes:read notes:write')
        pair = await app.refresh(pair, { resource: spelling })
      }
      expect([pair.scope, await statusWith(pair)]).toEqual(['notes:read notes:write', 200])
    },
  )

  test("is never another's, and naming one costs no token", async () => {
    const pair = await app.connect(visitor)
    const foreign = ['http://mcp.example/mcp', 'https://localhost/mcp', `${PUBLIC}/mcp/more`, `${PUBLIC}/mcp#a`, 'mcp']
    for (const resource of [...foreign, [`${PUBLIC}/mcp`, 'https://other.example/mcp']]) {
      expect((await app.refresh(pair, { resource })).error, String(resource)).toBe('invalid_target')
    }
    await pass(3600)
    expect(await statusWith(await app.refresh(pair))).toBe(200)
  })
})
