import { describe, expect, test } from 'vitest'
import { seedDemo } from '../server/demo.js'
import { POSTGRES } from '../test-support/database.js'
import { notesWithOwnKeys } from '../test-support/own-keys.js'
import { useServer } from '../test-support/server.js'
import { App, allow } from './test-support/app.js'
import { signedIn, through } from './test-support/visitor.js'

const { service, issue } = notesWithOwnKeys()
const credits = { ...service.definition.credits, dailyDefault: 7, allowance: { amount: 40, period: 'month' } }
const demo = ({ account }) => account.call('buy_note', { price: 9, maxCredits: 9 })
const server = useServer({
  ...service,
  definition: { ...service.definition, credits },
  handlers: { ...service.handlers, demo },
})

const newAccount = async (options) => (await server.accounts.create(crypto.randomUUID(), options)).name
const limitsOf = async (account) => (await server.keys.list({ account })).map((key) => key.dailyCredits).reverse()
const limitIn = ({ html }) => /id="limit" name="dailyCredits"[^>]* value="(.*?)"/.exec(html)[1]

describe('credits.dailyDefault', () => {
  test('is the limit of a new key that states none, and not of a test key or a changed one', async () => {
    const account = await newAccount()
    const caller = await server.key(account)
    const unlimited = await server.keys.create(account, { dailyCredits: null })
    await server.keys.create(account, { dailyCredits: 0 })
    await server.fixtures.createKey(account)
    await server.keys.update(unlimited.id, { name: 'Renamed' })
    expect(await limitsOf(account)).toEqual([7, null, 0, null])
    expect((await caller.call('buy_note', { price: 8, maxCredits: 8 })).code).toBe('daily_limit')
  })

  test('fills the form in Settings, where an empty field is no limit', async () => {
    const account = await newAccount()
    const { visitor, page } = await signedIn(server, account)
    expect(limitIn(page)).toBe('7')
    for (const fields of [{}, { dailyCredits: '' }, { dailyCredits: '90' }]) {
      await visitor.submit(page, '/settings/keys', { name: 'Key', scopes: 'notes:read', ...fields })
    }
    expect(await limitsOf(account)).toEqual([7, null, 90])
  })

  test.each([
    [[{}], 7],
    [[{ dailyCredits: [] }], 7],
    [[{ dailyCredits: '3' }], 3],
    [[{ dailyCredits: '90' }], 90],
    [[{ dailyCredits: '' }], null],
    [[{ dailyCredits: '' }, {}], 7],
  ])('fills the consent page, whose answers %j give the app %s', async (answers, limit) => {
    await server.sql`delete from lintel.uses`
    const account = await newAccount()
    const { visitor } = await signedIn(server, account)
    const app = await App.register(through(server), server.origin)
    const page = await visitor.open(app.authorizationUrl())
    expect(limitIn(page)).toBe('7')
    let last = null
    for (const choices of answers) last = await allow(visitor, page, choices)
    await app.redeem(last.left.searchParams.get('code'))
    expect(await limitsOf(account)).toEqual([limit])
  })

  test("is the limit of a key of the service's own, until somebody sets another", async () => {
    const account = { externalId: 'own' }
    await server.wire(issue({ account })).ping()
    const [key] = await server.keys.list({ account })
    await server.keys.update(key.id, { dailyCredits: null })
    await server.wire(issue({ account })).ping()
    expect([key.dailyCredits, await limitsOf(account)]).toEqual([7, [null]])
  })

  test.skipIf(POSTGRES)('is the limit of the demo key, once the demo is made', async () => {
    await seedDemo({ runtime: server.runtime, operations: server })
    expect(await limitsOf('demo')).toEqual([7])
  })
})

test('Settings shows an allowance and its entry before any call', async () => {
  const { page } = await signedIn(server, await newAccount())
  expect(page.text).toMatch(/Balance 40 credits Allowance in it 40 of 40 Allowance renews 1 \w+ \d{4}/)
  expect(page.text).toContain('Allowance +40 40')
})
