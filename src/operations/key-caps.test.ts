import fc from 'fast-check'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { seedDemo } from '../server/demo.js'
import { POSTGRES } from '../test-support/database.js'
import { notes, notesWith } from '../test-support/notes.js'
import { notesWithOwnKeys } from '../test-support/own-keys.js'
import { useServer } from '../test-support/server.js'
import { MOST_KEYS } from '../web/settings/new-key.js'
import { App } from '../web/test-support/app.js'
import { instanceBeside } from '../web/test-support/variant.js'
import { signedIn, through, tokenIn } from '../web/test-support/visitor.js'
import { keyOperations } from './keys.js'

const UPGRADE = 'https://example.com/pricing?a=1&b=2'
const ownKeys = notesWithOwnKeys()
const server = useServer(ownKeys.service, {
  overlay: {
    limits: {
      keys: { counts: 'keys', per: 'account', max: { free: 3, pro: 'unlimited' }, upgradeUrl: UPGRADE },
      'user-keys': { counts: 'keys', per: 'user', max: { free: 'unlimited', pro: 2 } },
      planned: { counts: 'keys', per: 'account', max: 1, enforce: false },
    },
  },
})
let second = null
beforeAll(async () => {
  second = await instanceBeside(server, { publicUrl: server.origin })
})
afterAll(() => second?.close())

const PAST = '2020-01-01'
const NO_ROOM = { code: 'too_many_keys' }
const newAccount = async (options) => (await server.accounts.create(crypto.randomUUID(), options)).name
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index))
const makeKeys = (account, count, options) => Promise.all(times(count, () => server.keys.create(account, options)))
const succeeded = async (tries) => (await Promise.allSettled(tries)).filter(({ value }) => value).length

async function fullAccount(options) {
  const account = await newAccount(options)
  return { account, keys: await makeKeys(account, 3) }
}

test('the refusal names the limit, the number, the plan and what to do', async () => {
  const { account } = await fullAccount()
  await expect(server.keys.create(account)).rejects.toMatchObject({
    ...NO_ROOM,
    message:
      'There is no room for another key: the limit keys allows 3 working keys for each account on the plan free. ' +
      `Revoke keys to get below that, or raise it with "lintel limits set ACCOUNT keys MAX". The account's owner can get more here: ${UPGRADE}`,
  })
  expect([(await server.keys.list({ account })).length, (await server.audit.list(account)).length]).toEqual([3, 3])
})

test('keys that are made and brought back at once, on two instances, fill it exactly', async () => {
  const account = await newAccount()
  const expired = await makeKeys(account, 6, { expiresAt: PAST })
  const { visitor, page } = await signedIn(server, account, { send: through(server, second) })
  const made = await succeeded(
    expired.flatMap(({ id }, index) => [
      visitor.submit(page, '/settings/keys', { name: `Key ${index}`, scopes: 'notes:read' }).then(tokenIn),
      [server, second][index % 2].keys.update(id, { expiresAt: null }),
      [second, server][index % 2].keys.create(account),
    ]),
  )
  expect(made).toBe(3)
  expect((await server.keys.list({ account })).filter(({ expiresAt }) => expiresAt === null)).toHaveLength(3)
})

test('a key that is revoked or expires frees its place, so one can be replaced at the cap', async () => {
  const { account, keys } = await fullAccount()
  await server.keys.revoke(keys[0].id)
  await server.keys.update(keys[1].id, { expiresAt: PAST })
  expect(await succeeded(times(3, () => server.keys.create(account)))).toBe(2)
  await expect(server.keys.update(keys[1].id, { name: 'Back', expiresAt: '2099-01-01' })).rejects.toMatchObject(NO_ROOM)
  expect(await server.keys.update(keys[1].id, { expiresAt: '2021-01-01' })).toMatchObject({ name: 'Key' })
  expect(await server.keys.update(keys[0].id, { expiresAt: null })).toMatchObject({ revokedAt: expect.any(String) })
})

test('a lower number stops new keys, and leaves the others to work and be extended', async () => {
  const { account, keys } = await fullAccount()
  await server.limits.set(account, 'keys', 0)
  await expect(server.keys.create(account)).rejects.toThrow("allows no keys by this account's own terms. Raise it")
  for (const { id, token } of keys) {
    await server.keys.update(id, { expiresAt: '2099-01-01' })
    expect((await server.wire(token).ping()).status).toBe(200)
  }
  await server.limits.set(account, 'keys', 4)
  expect(await succeeded(times(2, () => server.keys.create(account)))).toBe(1)
})

test('each user has a cap, and the keys that name none share one', async () => {
  const account = await newAccount({ plan: 'pro' })
  const tries = ['ann', 'bob', null].map((user) => succeeded(times(3, () => server.keys.create(account, { user }))))
  expect(await Promise.all(tries)).toEqual([2, 2, 2])
  await expect(server.keys.create(account, { user: 'ann' })).rejects.toThrow(
    /user-keys allows 2 working keys for each user on the plan pro\..*MAX"\.$/,
  )
})

test("apps and the service's own keys neither count nor are refused", async () => {
  const account = await newAccount({ externalId: 'org-apps' })
  const { visitor } = await signedIn(server, account)
  async function connectOthers(key) {
    const app = await App.register(through(server), server.origin)
    const { access_token } = await app.refresh(await app.connect(visitor))
    const tokens = [access_token, ownKeys.issue({ account: { externalId: 'org-apps' }, key })]
    for (const token of tokens) expect((await server.wire(token).ping()).status).toBe(200)
  }
  await connectOthers('before')
  expect(await succeeded(times(4, () => server.keys.create(account)))).toBe(3)
  await connectOthers('after')
})

test("a test account's keys are made and renewed past it", async () => {
  const { account } = await fullAccount()
  const { id } = await server.fixtures.createKey(account, { expiresAt: PAST })
  await server.fixtures.createKey(account)
  expect(await server.fixtures.updateKey(id, { expiresAt: null })).toMatchObject({ expiresAt: null })
})

test("a command holds to the server's overlay, unless its spec is another", async () => {
  const { account } = await fullAccount()
  const keysBy = (service) => keyOperations({ service, database: server.runtime.database, unreported: [] })
  await expect(keysBy(notes).create(account)).rejects.toMatchObject(NO_ROOM)
  expect(await keysBy(notesWith({ specHash: 'newer' })).create(account)).toHaveProperty('token')
})

test.skipIf(POSTGRES)('the demo account is given room for its key', async () => {
  const { definition } = server.runtime
  const limits = definition.limits.map((limit) => (limit.name === 'keys' ? { ...limit, max: 0 } : limit))
  const closed = await instanceBeside({ runtime: { ...server.runtime, definition: { ...definition, limits } } })
  const token = await seedDemo({ runtime: closed.runtime, operations: closed }).finally(closed.close)
  expect((await server.wire(token).ping()).status).toBe(200)
  await expect(server.keys.create('demo')).rejects.toThrow(
    "allows 1 working key for each account by this account's own",
  )
})

describe('in Settings', () => {
  const FORM = { name: 'Last one', scopes: 'notes:read', once: 'the same' }

  test('the form that takes the last place can be sent twice, and the next is told why not', async () => {
    const account = await newAccount()
    await makeKeys(account, 2)
    const { visitor, page } = await signedIn(server, account, { send: through(server, second) })
    const twins = await Promise.all(times(2, () => visitor.submit(page, '/settings/keys', FORM)))
    expect(twins.map(tokenIn)).toEqual(times(2, () => tokenIn(twins[0]) ?? 'a token'))

    const refused = await visitor.submit(page, '/settings/keys', { ...FORM, name: 'One more' })
    expect([refused.status, tokenIn(refused)]).toEqual([409, undefined])
    expect(refused.text).toContain(
      'No key was created. The limit keys allows 3 working keys for each account on the plan free . Revoke keys to get below that.',
    )
    expect(refused.html).toContain('href="https://example.com/pricing?a=1&#38;b=2"')
    expect(refused.html).toContain('value="One more"')
  })

  test("a cap takes the place of Settings' own", async () => {
    const { id, name } = await server.accounts.create('many')
    await server.limits.set(name, 'keys', MOST_KEYS + 1)
    await server.sql`
      insert into lintel.keys (account_id, name, scopes) select ${id}, 'Key', '{}' from generate_series(1, ${MOST_KEYS}::integer)`
    const { visitor, page } = await signedIn(server, name)
    const statusOf = async (once) => (await visitor.submit(page, '/settings/keys', { ...FORM, once })).status
    expect([await statusOf('a'), await statusOf('b')]).toEqual([200, 409])
  })
})

test('any order of new keys, ended keys and new terms follows a simple count', async () => {
  const user = fc.constantFrom('ann', 'bob')
  const step = fc.oneof(
    { weight: 5, arbitrary: fc.record({ create: user }) },
    fc.record({ end: fc.nat(), by: fc.constantFrom('revoking', 'expiry') }),
    fc.record({ plan: fc.constantFrom('free', 'pro') }),
    fc.record({ own: fc.nat(4) }),
  )
  const outcomes = new Set()
  async function play(steps) {
    const account = await newAccount()
    let [plan, own, working] = ['free', undefined, []]
    for (const one of steps) {
      if (one.plan) plan = (await server.accounts.update(account, { plan: one.plan })).plan
      else if ('own' in one) own = (await server.limits.set(account, 'keys', one.own)).max
      else if (one.create) {
        const ofUser = working.filter((key) => key.user === one.create)
        const fits =
          working.length < (own ?? (plan === 'free' ? 3 : Infinity)) && (plan === 'free' || ofUser.length < 2)
        const made = await server.keys.create(account, { user: one.create }).catch(({ code }) => ({ code }))
        expect(made.code).toBe(fits ? undefined : NO_ROOM.code)
        if (fits) working.push({ id: made.id, user: one.create })
        outcomes.add(`${plan} ${fits}`)
      } else if (working.length > 0) {
        const [{ id }] = working.splice(one.end % working.length, 1)
        await (one.by === 'revoking' ? server.keys.revoke(id) : server.keys.update(id, { expiresAt: PAST }))
      }
    }
  }
  await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 16 }), play), {
    seed: 20_261_231,
    numRuns: 12,
  })
  expect(outcomes.size).toBe(4)
})
