import { createHash } from 'node:crypto'
import { afterAll, describe, expect, onTestFinished, test } from 'vitest'
import { gate } from '../../../test-support/notes.js'
import { contextOf, notesWithOwnKeys } from '../../../test-support/own-keys.js'
import { useServer } from '../../../test-support/server.js'
import { send, toolCall } from '../../../test-support/wire.js'
import { serveLocally } from '../../../web/test-support/local-server.js'
import { instanceBeside } from '../../../web/test-support/variant.js'
import { signedIn } from '../../../web/test-support/visitor.js'
import { LOOK_UPS } from './key-store.js'

const RECHECK_MS = 60_000
const store = notesWithOwnKeys({
  header: 'X-API-Key',
  recheckMs: RECHECK_MS,
  anonymous: { scopes: ['notes:read'], plan: 'pro' },
})
const { definition } = store.service
const limit = (name, per, max, tool) => ({ ...definition.limits[0], name, per, max, counts: 'calls', tools: [tool] })
definition.http = { ...definition.http, storeTimeoutMs: 1500 }
definition.limits = [
  limit('echoes', 'key', { free: 2, pro: 3 }, 'echo'),
  limit('lists', 'ip', 2, 'list_notes'),
  limit('balances', 'user', 2, 'get_credits'),
  { ...definition.limits[0], name: 'new', counts: 'key-exchanges', per: 'ip', max: 500, rememberMs: 600_000 },
]
const server = useServer(store.service, { settings: { trustedProxies: ['127.0.0.1'] } })

const callerOf = (answer) => {
  const token = store.issue(answer)
  return { ...server.wire(token), token }
}
const change = ({ token }, changes) => store.answers.set(token, { ...store.answers.get(token), ...changes })
const bytesOf = ({ status, text, headers: { date: _date, ...headers } }) => ({ status, text, headers })
const times = (count, act) => Promise.all(Array.from({ length: count }, (_, index) => act(index)))
const statuses = async (count, act) => (await times(count, act)).map(({ status }) => status).sort()
let addresses = 0
const newAddress = () => ({ 'x-forwarded-for': `198.51.100.${++addresses}` })

const realNow = performance.now.bind(performance)
let skippedMs = 0
function skip(ms) {
  skippedMs += ms
  performance.now = () => realNow() + skippedMs
}
afterAll(() => void Reflect.deleteProperty(performance, 'now'))

describe("a token of the service's own", () => {
  test('is logged with its key and the reason when it stops working', async () => {
    const lineOf = (caller) => caller.ping(newAddress()).then(() => JSON.parse(server.logged.at(-1)))
    const answer = { account: { externalId: 'logged' }, key: 'first' }
    const caller = callerOf(answer)
    const { accountId, keyId } = await lineOf(caller)
    store.answers.delete(caller.token)
    skip(RECHECK_MS)
    for (let time = 0; time < 2; time++)
      expect(await lineOf(caller)).toMatchObject({ reason: 'rejected', accountId, keyId })

    await server.keys.revoke(keyId)
    expect(await lineOf(callerOf(answer))).toMatchObject({ status: 401, reason: 'revoked', accountId, keyId })
  })

  test('opens its account at first use, in one look-up for all who come at once', async () => {
    const caller = callerOf({
      account: { externalId: 42, plan: 'pro' },
      key: 7,
      user: 'ann',
      scopes: ['notes:read', 'x'],
    })
    expect(await statuses(20, () => caller.ping())).toEqual(Array(20).fill(200))
    expect(await contextOf(caller)).toMatchObject({
      account: { name: '42', externalId: '42', plan: 'pro' },
      user: 'ann',
      key: { scopes: ['notes:read'] },
      credential: caller.token,
      anonymous: false,
    })
    expect(store.timesAsked(caller.token)).toBe(1)
    expect(await server.keys.list({ account: '42' })).toMatchObject([{ name: '7', external: true, hint: null }])
    expect((await caller.call('create_note', { text: 'x' })).sentence).toContain('This key lacks the scope notes:write')
  })

  test('racing tokens make one account, whose hook runs once, and a name that is taken merges nothing', async () => {
    const { accountId } = await server.caller({ name: 'welcomed' })
    const callers = await times(6, (key) => callerOf({ account: { externalId: 'welcomed' }, key }))
    const contexts = await Promise.all(callers.map((caller) => contextOf(caller)))
    expect(new Set(contexts.map(({ account }) => account.id)).size).toBe(1)
    expect(contexts[0].account.id).not.toBe(accountId)
    expect(contexts[0].account.name).toMatch(/^welcomed-[\da-f]{8}$/)
    expect(contexts[0].key.scopes).toEqual(['notes:read', 'notes:write'])
    expect((await callers[0].call('list_notes', {}, newAddress())).output.notes).toHaveLength(1)
  })

  test("works in the spec's header, as Lintel's keys do, and browsers may send it", async () => {
    const [{ token }, own] = [callerOf(), await server.caller()]
    const through = (key, others) => contextOf(server.wire(), { 'x-api-key': key, ...others })
    expect((await through(token, { authorization: 'Basic YTpi' })).credential).toBe(token)
    expect(await through(own.token)).toMatchObject({ credential: null, key: { id: own.keyId } })
    const preflight = await send(server.url, { method: 'OPTIONS' })
    expect(preflight.headers['access-control-allow-headers']).toMatch(/^Authorization, .*, x-api-key$/)
  })

  test("the service never sees a token of Lintel's, and its refusal looks like any other", async () => {
    const [revoked, app] = [await server.caller(), await server.caller()]
    await server.keys.revoke(revoked.keyId)
    const unmarked = 'a'.repeat(43)
    await server.sql`update lintel.tokens set hash = sha256(${Buffer.from(unmarked)}) where key_id = ${app.keyId}`
    const before = store.asked.length
    expect((await contextOf(server.wire(unmarked))).credential).toBe(null)
    const dead = bytesOf(await revoked.ping())
    for (const key of [`"${revoked.token}"`, `Bearer ${revoked.token}`, 'lintel_x', 'a b', 'é']) {
      expect(bytesOf(await server.wire().ping({ 'x-api-key': key }))).toEqual(dead)
    }
    expect(store.asked.length).toBe(before)

    for (let round = 0; round < 3; round++) expect(bytesOf(await server.wire('unknown').ping())).toEqual(dead)
    expect(store.timesAsked('unknown')).toBe(1)
    store.answers.set('unknown', { account: { externalId: 'late' }, key: 'k' })
    skip(5001)
    await expect.poll(async () => (await server.wire('unknown').ping()).status).toBe(200)
  })

  test('changes hold after recheck, and a plan that is left out stays', async () => {
    const caller = callerOf({ account: { externalId: 'changing', plan: 'pro' }, user: 'ann' })
    const { key } = await contextOf(caller)
    change(caller, { account: { externalId: 'changing', plan: 'free' }, user: 'bob', scopes: ['notes:read'] })
    expect((await contextOf(caller)).user).toBe('ann')
    skip(RECHECK_MS)
    const changed = { account: { plan: 'free' }, user: 'bob', key: { id: key.id, scopes: ['notes:read'] } }
    expect(await contextOf(caller)).toMatchObject(changed)
    expect(await server.keys.list({ account: 'changing' })).toMatchObject([{ user: 'bob', scopes: ['notes:read'] }])

    await server.accounts.update('changing', { plan: 'pro' })
    change(caller, { account: { externalId: 'changing' } })
    expect((await contextOf(caller)).account.plan).toBe('pro')
    expect(store.timesAsked(caller.token)).toBe(2)
    const epoch = await server.sql`select value from lintel.epoch`
    skip(RECHECK_MS)
    expect((await contextOf(caller)).account.plan).toBe('pro')
    expect(await server.sql`select value from lintel.epoch`).toEqual(epoch)

    store.answers.delete(caller.token)
    skip(RECHECK_MS)
    expect((await caller.ping()).status).toBe(401)
  })

  test('a batch asks again once the answer is too old', async () => {
    const [caller, held] = [callerOf(), gate()]
    await caller.ping()
    skip(RECHECK_MS - 700)
    const reply = caller.post([toolCall('create_note', { text: 'x', script: [held.step] }), toolCall('whoami', {}, 2)])
    await held.reached
    store.answers.delete(caller.token)
    skip(700)
    held.open()
    expect((await reply).json.map(({ result }) => result._meta?.['lintel/error'].code)).toEqual([
      undefined,
      'unauthorized',
    ])
  })

  test('what an operator does holds from the next request, and no look-up undoes it', async () => {
    const caller = callerOf({ scopes: ['notes:write'] })
    const { account, key } = await contextOf(caller)
    const lastingly = async (act) => {
      const first = await act()
      skip(RECHECK_MS)
      expect(await act()).toEqual(first)
      return first
    }
    const status = async () => (await caller.ping()).status
    await server.keys.update(key.id, { scopes: ['notes:read'] })
    expect(await lastingly(async () => (await contextOf(caller)).key.scopes)).toEqual(['notes:read'])
    await server.accounts.update(account, { verified: false })
    expect(await lastingly(status)).toBe(401)
    await server.accounts.update(account, { verified: true })
    expect(await status()).toBe(200)
    await server.keys.revoke(key.id)
    expect(await lastingly(status)).toBe(401)
    expect((await callerOf(store.answers.get(caller.token)).ping()).status).toBe(401)
  })

  test('budgets, credits and the audit trail go by account and key, and scopes by token', async () => {
    const account = { externalId: 'sharing' }
    const [first, second, elsewhere] = [
      callerOf({ account }),
      callerOf({ account, scopes: ['notes:read'] }),
      callerOf(),
    ]
    expect(await statuses(4, (index) => [first, second][index % 2].call('echo'))).toEqual([200, 200, 429, 429])
    expect((await elsewhere.call('echo')).status).toBe(200)

    const { key } = await contextOf(first)
    const buy = async (caller) => (await caller.call('buy_note', { price: 3, maxCredits: 3 })).code
    await server.credits.grant(account, 10)
    await server.keys.update(key.id, { dailyCredits: 4 })
    expect([await buy(second), await buy(first), await buy(first)]).toEqual([
      'insufficient_scope',
      undefined,
      'daily_limit',
    ])
    expect((await server.accounts.get(account)).balance).toBe(7)
    expect(
      await server.sql`select from lintel.audit where key_id = ${key.id} and action not like 'key.%'`,
    ).toHaveLength(1)
  })

  test('it is one key exchange however often it is checked, and over that budget the service is not asked', async () => {
    const [caller, from] = [callerOf(), newAddress()]
    const bucket = `${from['x-forwarded-for']} (exchanges)`
    await times(5, () => caller.ping(from))
    skip(RECHECK_MS)
    await caller.ping(from)
    const [{ totals }] = await server.sql`select totals from lintel.uses where id = ${bucket}`
    expect(Number(totals.at(-1))).toBe(1)

    await server.sql`update lintel.uses set totals[cardinality(totals)] = 500 where id = ${bucket}`
    const fresh = callerOf()
    skip(RECHECK_MS)
    expect([(await fresh.ping(from)).status, (await caller.ping(from)).status]).toEqual([429, 200])
    expect(store.timesAsked(fresh.token)).toBe(0)
  })

  test('it is neither stored nor logged, even where the service uses it as the key or quotes it', async () => {
    const caller = callerOf()
    change(caller, { key: caller.token })
    expect((await caller.call('inspect', { script: ['leak'] })).code).toBe('internal')
    let stored = ''
    for (const table of ['keys', 'tokens', 'accounts', 'audit', 'known_tokens']) {
      stored += JSON.stringify(await server.sql`select row::text from ${server.sql(`lintel.${table}`)} row`)
    }
    expect(server.logged.join()).toContain('GET /things?key=[argument] failed for [argument]')
    expect(stored + server.logged.join()).not.toContain(caller.token.slice(5))
    expect(stored).not.toContain(createHash('sha256').update(caller.token).digest('hex'))
  })

  test('two instances make one account, and a refusal on one ends the token on both', async () => {
    const other = await instanceBeside(server)
    onTestFinished(other.close)
    const { token } = callerOf()
    const contexts = await Promise.all([server, other].map(({ wire }) => contextOf(wire(token))))
    expect(contexts[0]).toEqual(contexts[1])

    const late = callerOf()
    await late.ping()
    skip(RECHECK_MS / 2)
    await other.wire(late.token).ping()
    store.answers.delete(late.token)
    skip(RECHECK_MS / 2)
    expect([(await late.ping()).status, (await other.wire(late.token).ping()).status]).toEqual([401, 401])
  })

  test("beside an outside issuer, the service is asked of every token but that issuer's", async () => {
    const issuer = await serveLocally((_request, response) => response.writeHead(502).end())
    const other = await instanceBeside(server, { oauthIssuer: issuer.origin })
    onTestFinished(() => Promise.all([other.close(), issuer.close()]))
    const jwtOf = (iss) =>
      [{ alg: 'ES256' }, { iss }, 'signed']
        .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
        .join('.')
    const [issuers, teams] = [jwtOf(issuer.origin), jwtOf('the team')]
    for (const token of [issuers, teams]) store.answers.set(token, { account: { externalId: 'signed' }, key: 'k' })
    expect((await other.wire(issuers).ping()).status).not.toBe(200)
    expect(store.timesAsked(issuers)).toBe(0)
    expect((await contextOf(other.wire(teams))).credential).toBe(teams)
  })

  test('shows in Settings with its calls', async () => {
    const caller = callerOf({ key: 'laptop <1>' })
    const { account } = await contextOf(caller)
    await server.runtime.activity.flush()
    const { html } = (await signedIn(server, account)).page
    expect(html).toMatch(/laptop &#60;1&#62;.*issued elsewhere/)
    expect(html).toContain('inspect')
  })
})

describe('an outage of the key store', () => {
  const good = { account: { externalId: 'patient' }, key: 'k' }
  test.each([
    ['a throw', (token) => Promise.reject(Object.assign(new Error(`no ${token}`), { code: token })), 'no [argument]'],
    ['an answer that is no caller', () => true, 'It must return'],
    ['a missing key', () => ({ account: good.account }), 'key must be'],
    ['an empty user', () => ({ ...good, user: '' }), 'user must be'],
    ['scopes as text', () => ({ ...good, scopes: 'notes:read' }), 'scopes must be'],
    ['null for scopes', () => ({ ...good, scopes: null }), 'scopes must be'],
    ['the token as the account', (token) => ({ account: { externalId: token }, key: 'k' }), 'must not hold the token'],
  ])('%s is a 503 that is not remembered', async (_name, answer, logged) => {
    const caller = callerOf(() => answer(caller.token))
    const reply = await caller.call('whoami')
    expect([reply.status, reply.code, reply.headers['retry-after']]).toEqual([503, 'unavailable', '2'])
    expect(server.logged.at(-2)).toContain(logged)
    expect(server.logged.join()).not.toContain(caller.token)
    store.answers.set(caller.token, good)
    expect((await caller.ping()).status).toBe(200)
  })

  test('an old answer is not believed during a hang, which ends at the deadline with an abort', async () => {
    const caller = callerOf()
    await caller.ping()
    store.answers.set(
      caller.token,
      ({ signal }) => new Promise((resolve) => signal.addEventListener('abort', () => resolve())),
    )
    skip(RECHECK_MS)
    expect((await caller.ping()).status).toBe(503)
    expect(server.logged.at(-2)).toContain('overran its 1500 ms')
  })
})

test('a flood of bad tokens reaches the key store in bounds, and a known token is rechecked meanwhile', async () => {
  const [known, from] = [callerOf(), newAddress()]
  await known.ping()
  skip(RECHECK_MS)
  const held = {}
  held.promise = new Promise((resolve) => Object.assign(held, { resolve }))
  const before = store.asked.length
  const flood = statuses(LOOK_UPS.atOnce * 3, () => callerOf(() => held.promise).ping(from))
  await expect.poll(() => store.asked.length - before, { interval: 5 }).toBeGreaterThanOrEqual(LOOK_UPS.atOnce)
  expect((await known.ping()).status).toBe(200)
  expect(store.asked.length - before).toBe(LOOK_UPS.atOnce + 1)
  held.resolve()
  expect(new Set(await flood)).toEqual(new Set([401]))
})

describe('a caller without a key', () => {
  const nobody = () => server.wire()

  test('has the declared scopes and plan, and leaves no account behind', async () => {
    const accounts = await server.accounts.list()
    const context = await contextOf(nobody(), newAddress())
    expect(context).toMatchObject({ anonymous: true, credential: null, user: null, account: { plan: 'pro' } })
    expect(context.key.scopes).toEqual(['notes:read'])
    expect((await nobody().call('get_credits', {}, newAddress())).output).toEqual({ balance: 0, held: 0, usedToday: 0 })
    await server.runtime.activity.flush()
    expect(await server.accounts.list()).toEqual(accounts)
    expect(server.runtime.countsAddresses).toBe(true)
  })

  test('has budgets by address, which those with a key do not share', async () => {
    const [from, customer] = [newAddress(), await server.caller()]
    expect(await statuses(4, () => nobody().call('echo', {}, from))).toEqual([200, 200, 200, 429])
    expect(await statuses(3, () => nobody().call('get_credits', {}, from))).toEqual([200, 200, 429])
    expect(await statuses(3, () => nobody().call('list_notes', {}, from))).toEqual([200, 200, 429])
    expect(await statuses(3, () => customer.call('list_notes', {}, from))).toEqual([200, 200, 429])
    expect((await nobody().call('echo', {}, newAddress())).status).toBe(200)
    const inOneNetwork = (index) => nobody().call('echo', {}, { 'x-forwarded-for': `2001:db8::${index + 1}` })
    expect(await statuses(4, inOneNetwork)).toEqual([200, 200, 200, 429])
  })

  test('sees no rows, gets the sign-in for any other tool, and is not what a bad token becomes', async () => {
    const [from, customer] = [newAddress(), await server.caller()]
    const { noteId } = (await customer.call('create_note', { text: 'x' })).output
    expect((await nobody().call('list_notes', {}, from)).output.notes).toEqual([])
    expect((await nobody().call('get_note', { noteId }, from)).code).toBe('not_found')
    const refused = await nobody().post([toolCall('echo'), toolCall('create_note', { text: 'x' }, 2)], from)
    expect(refused.status).toBe(401)
    expect(refused.headers['www-authenticate']).toMatch(/^Bearer resource_metadata="[^"]+"$/)
    for (const authorization of ['Bearer bad', 'Bearer', 'Basic YTpi']) {
      expect((await nobody().call('echo', {}, { ...from, authorization })).status).toBe(401)
    }
  })

  test('gets the sign-in for credits, rows and files even with their scope', async () => {
    const anonymous = { scopes: ['notes:write'], plan: 'free' }
    await server.reload({ ...store.service, definition: { ...definition, auth: { ...definition.auth, anonymous } } })
    const calls = { buy_note: { price: 0, maxCredits: 0 }, create_note: { text: 'x' }, keep_file: { action: 'store' } }
    for (const [tool, input] of Object.entries(calls)) {
      const { status, headers } = await nobody().call(tool, input)
      expect([tool, status, headers['www-authenticate']]).toEqual([
        tool,
        401,
        expect.stringMatching(/^Bearer resource/),
      ])
    }
  })
})
