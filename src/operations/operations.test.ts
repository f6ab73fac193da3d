import { describe, expect, test } from 'vitest'
import { connect } from '../index.js'
import { sweep } from '../store/sweep.js'
import { notes, useNotesServer } from '../test-support/notes.js'

const server = useNotesServer()

/** As the operator's app would, beside the running server: through its channel when the database is embedded. */
async function fromOutside(work) {
  const lintel = connect(notes, server.database.settings)
  await work(lintel).finally(lintel.close)
}

describe('accounts', () => {
  test('a new one is verified, with no trial, on the first plan', () =>
    fromOutside(async ({ accounts }) => {
      const created = await accounts.create("O'Brien & Søn")
      expect(created).toMatchObject({ verified: true, trialEndsAt: null, plan: 'free', balance: 0, externalId: null })
      const changes = { credits: 7, trialEndsAt: new Date('2030-01-02T03:04:05Z'), plan: 'pro' }
      expect(await accounts.update({ id: created.id }, changes)).toMatchObject({
        balance: 7,
        plan: 'pro',
        trialEndsAt: '2030-01-02T03:04:05.000Z',
      })
      expect(await accounts.update(created.name, { trialEndsAt: null })).toMatchObject({
        balance: 7,
        plan: 'pro',
        trialEndsAt: null,
      })
    }))

  test('onAccountCreated runs as the account, and its failure leaves none', () =>
    fromOutside(async ({ accounts }) => {
      await accounts.create('welcome-1')
      expect((await (await server.key('welcome-1')).call('list_notes')).output.notes).toEqual([
        { text: 'Hello, welcome-1' },
      ])
      await expect(accounts.create('welcome-broken', { credits: 5 })).rejects.toThrow('The hook failed.')
      await expect(accounts.get('welcome-broken')).rejects.toMatchObject({ code: 'not_found' })
    }))

  test('parallel upserts make one account, and grant its credits once', () =>
    fromOutside(async ({ accounts }) => {
      const made = await Promise.all(
        Array.from({ length: 6 }, () => accounts.upsert({ externalId: 'org_1', credits: 5 })),
      )
      expect(new Set(made.map((account) => account.id)).size).toBe(1)
      const changed = await accounts.upsert({ externalId: 'org_1', name: 'Org One', plan: 'pro', credits: 99 })
      expect(changed).toMatchObject({ id: made[0].id, name: 'Org One', plan: 'pro', balance: 5 })
    }))

  test('removing one takes its keys, ledger and rows', async () => {
    const caller = await server.caller({ credits: 5 })
    await caller.call('buy_note', { price: 1, maxCredits: 1, idempotencyKey: 'a' })
    await server.accounts.remove(caller.account)
    expect(await server.sql`select from notes where account_id = ${caller.accountId}`).toHaveLength(0)
    expect((await caller.ping()).status).toBe(401)
  })
})

test.each([
  ['conflict', /that name/, ({ accounts }) => accounts.create('twice').then(() => accounts.create('twice'))],
  ['invalid', /one line of text/, ({ accounts }) => accounts.create('a\nb')],
  ['invalid', /no plan "gold".*free, pro/, ({ accounts }) => accounts.create('a', { plan: 'gold' })],
  ['invalid', /ISO day/, ({ accounts }) => accounts.create('a', { trialEndsAt: '01/02/2030' })],
  ['invalid', /ISO day/, ({ accounts }) => accounts.create('a', { trialEndsAt: '2030-02-30' })],
  ['invalid', /ISO day/, ({ accounts }) => accounts.create('a', { trialEndsAt: new Date('never') })],
  ['invalid', /whole number/, ({ credits }) => credits.grant('twice', -1)],
  ['invalid', /whole number/, ({ keys }) => keys.create('twice', { dailyCredits: Number.NaN })],
  ['invalid', /no scope "admin".*notes:read/, ({ keys }) => keys.create('twice', { scopes: ['admin'] })],
  ['not_found', /no account "nobody"/, ({ keys }) => keys.create('nobody')],
  ['not_found', /no key with that id/, ({ keys }) => keys.revoke('lintel_secret')],
])('%s: %s', (code, message, operation) =>
  fromOutside((lintel) =>
    expect(operation(lintel)).rejects.toMatchObject({
      name: 'LintelError',
      code,
      message: expect.stringMatching(message),
    }),
  ),
)

describe('credits', () => {
  test('an idempotency key applies an entry once', () =>
    fromOutside(async ({ credits }) => {
      const { account } = await server.caller()
      const entries = await Promise.all(
        Array.from({ length: 5 }, () => credits.grant(account, 8, { idempotencyKey: 'invoice-1' })),
      )
      expect(new Set(entries.map((entry) => entry.id)).size).toBe(1)
      await expect(credits.spend(account, 8, { idempotencyKey: 'invoice-1' })).rejects.toMatchObject({
        code: 'conflict',
      })
      expect(await credits.spend(account, 3, { note: 'In the app' })).toMatchObject({
        amount: -3,
        balance: 5,
        note: 'In the app',
      })
      const [newest] = await credits.history(account, { limit: 1 })
      expect(await credits.history(account, { before: newest.id })).toEqual([entries[0]])
    }))

  test('the ledger is append-only', async () => {
    await server.caller({ credits: 1 })
    for (const statement of [
      'update lintel.ledger set amount = 9',
      'delete from lintel.ledger',
      'truncate lintel.ledger',
    ]) {
      await expect(server.sql.unsafe(statement)).rejects.toThrow('append-only')
    }
  })

  test('verify finds a balance that was changed by hand', async () => {
    const { account, accountId } = await server.caller({ credits: 4 })
    expect((await server.credits.verify()).ok).toBe(true)
    await server.sql`update lintel.balances set balance = 9 where account_id = ${accountId}`
    expect(await server.credits.verify()).toMatchObject({
      ok: false,
      problems: [{ account, problem: 'the balance is 9, but the ledger sums to 4' }],
    })
  })
})

test("a key's changes are audited until they are swept, and its last use is shown", async () => {
  const caller = await server.caller({ user: 'ann' })
  await caller.ping()
  await server.runtime.activity.flush()
  await server.keys.update(caller.keyId, { dailyCredits: 5 })
  const { revokedAt } = await server.keys.revoke(caller.keyId)
  await server.keys.revoke(caller.keyId)
  expect(await server.keys.list({ account: caller.account, user: 'ann' })).toMatchObject([
    { dailyCredits: 5, revokedAt, hint: caller.token.slice(-4), lastUsedAt: expect.any(String) },
  ])
  expect(await server.keys.list({ account: caller.account, user: null })).toEqual([])

  const actions = async () => (await server.audit.list(caller.account)).map((entry) => entry.action)
  expect(await actions()).toEqual(['key.revoked', 'key.updated', 'key.created'])
  await server.sql`update lintel.audit set at = at - interval '91 days' where action = 'key.created'`
  await sweep(server.runtime.database, { auditDays: 90, limitsMs: {} })
  expect(await actions()).toEqual(['key.revoked', 'key.updated'])
})

test('one credit is named in the singular', async () => {
  const { account } = await server.caller()
  await expect(server.credits.spend(account, 1)).rejects.toThrow('Cannot take 1 credit: the balance is 0.')
  await server.credits.grant(account, 1, { idempotencyKey: 'once' })
  await expect(server.credits.grant(account, 2, { idempotencyKey: 'once' })).rejects.toThrow('a grant of 1 credit.')
})
