import { beforeAll, describe, expect, test } from 'vitest'
import { connect } from '../index.js'
import { notes, useNotesServer } from '../test-support/notes.js'

const server = useNotesServer()
let keyId = ''

beforeAll(async () => {
  keyId = (await server.caller({ name: 'org', externalId: 'org', user: 'ann' })).keyId
})

async function fromOutside(work) {
  const lintel = connect(notes, server.database.settings)
  await work(lintel).finally(lintel.close)
}

describe.each([
  ["in the server's process", (work) => work(server)],
  ['from outside, which for the embedded database is through the channel', fromOutside],
])('%s', (_where, using) => {
  test.each([
    [/user is undefined/, ({ accounts }) => accounts.link('org', { user: undefined })],
    [/user is null/, ({ accounts }) => accounts.link('org', { user: null })],
    [/no option "userId".*\{ user \}/, ({ accounts }) => accounts.link('org', { userId: 'ann' })],
    [/no option "userId"/, ({ accounts }) => accounts.link('org', { userId: undefined })],
    [/one line of text/, ({ accounts }) => accounts.link('org', { user: () => 'ann' })],
    [/one line of text/, ({ accounts }) => accounts.link('org', { user: Number.NaN })],
    [/plain object/, ({ accounts }) => accounts.link('org', 'ann')],
    [/plain object/, ({ accounts }) => accounts.link('org', Promise.resolve({ user: 'ann' }))],
    [/plain object/, ({ accounts }) => accounts.link('org', new Map([['user', 'ann']]))],
    [/user is undefined/, ({ keys }) => keys.list({ account: 'org', user: undefined })],
    [/account is undefined/, ({ keys }) => keys.list({ account: undefined })],
    [/Name the account/, ({ keys }) => keys.list({ account: null })],
    [/no option "externalId"/, ({ keys }) => keys.list({ externalId: 'org' })],
    [/plain object/, ({ keys }) => keys.list('org')],
    [/user is undefined/, ({ keys }) => keys.create('org', { user: undefined })],
    [/scopes is undefined/, ({ keys }) => keys.create('org', { scopes: undefined })],
    [/scopes must be a list/, ({ keys }) => keys.create('org', { scopes: null })],
    [/dailyCredits is undefined/, ({ keys }) => keys.create('org', { dailyCredits: undefined })],
    [/expiresAt is undefined/, ({ keys }) => keys.create('org', { expiresAt: undefined })],
    [/no option "scope"/, ({ keys }) => keys.create('org', { scope: ['notes:read'] })],
    [/no option "user"/, ({ keys }) => keys.update(keyId, { name: 'Mine', user: 'bob' })],
    [/id must be/, ({ accounts }) => accounts.get({ id: undefined, externalId: 'org' })],
    [/externalId must be/, ({ accounts }) => accounts.remove({ externalId: undefined })],
    [/verified is undefined/, ({ accounts }) => accounts.create('new', { verified: undefined })],
    [/trialEndsAt is undefined/, ({ accounts }) => accounts.create('new', { trialEndsAt: undefined })],
    [/verified is undefined/, ({ accounts }) => accounts.upsert({ externalId: 'org', verified: undefined })],
    [/no option "verifed"/, ({ accounts }) => accounts.update('org', { verifed: false })],
    [/no option "externalId"/, ({ accounts }) => accounts.list({ externalId: 'org' })],
    [/no option "user"/, ({ audit }) => audit.list('org', { user: 'ann' })],
    [/no option "keyId"/, ({ credits }) => credits.history('org', { keyId })],
    [/no option "idempotency_key"/, ({ credits }) => credits.grant('org', 1, { idempotency_key: 'a' })],
  ])('invalid: %s', (message, operation) =>
    using((lintel) =>
      expect(operation(lintel)).rejects.toMatchObject({ code: 'invalid', message: expect.stringMatching(message) }),
    ),
  )

  test('undefined is as good as left out where that gives no more', () =>
    using(async ({ accounts, keys, credits }) => {
      const externalId = crypto.randomUUID()
      const account = await accounts.upsert({ externalId, name: undefined, plan: undefined, verified: false })
      expect(await accounts.update(account, { verified: undefined, credits: 2 })).toMatchObject({ verified: false })
      const { id } = await keys.create(account, { name: undefined, user: null, dailyCredits: 3, expiresAt: null })
      expect(await keys.update(id, { name: 'A', dailyCredits: undefined })).toMatchObject({ dailyCredits: 3 })
      expect(await keys.list({ account, user: null })).toMatchObject([{ id }])
      expect(await credits.history(account, { before: undefined })).toHaveLength(1)
      expect((await accounts.link(account, undefined)).url).toContain('token=')
    }))
})
