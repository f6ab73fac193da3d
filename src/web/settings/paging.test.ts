import { beforeAll, expect, test, vi } from 'vitest'
import { crowd, rowsRead } from '../../test-support/crowd.js'
import { useNotesServer } from '../../test-support/notes.js'
import { createSite } from '../site.js'
import { variantOf } from '../test-support/variant.js'
import { signedIn } from '../test-support/visitor.js'
import { overviewFor } from './overview.js'
import { MOST_SEARCHED } from './paging.js'
import { MOST_IN_LINE } from './turns.js'

const KEYS = '/settings/keys'
const server = useNotesServer()
let large = null

beforeAll(async () => {
  large = await server.accounts.create('large')
  await crowd(server.sql, large.id, { keys: 1500, entries: 1500 })
  await server.sql`update lintel.keys set expires_at = now() where name like 'key-%1'`
})

const linkTo = (page, label) => new RegExp(`href="([^"]+)">${label}<`).exec(page.html)?.[1].replaceAll('&#38;', '&')
const sectionOf = (page, id) => new RegExp(`aria-labelledby="${id}".*?</section>`, 's').exec(page.html)[0]
const namesIn = (html) => html.match(/(?<=<bdi>)key-\d+/g) ?? []

test.each([
  ['More keys', '', (page) => sectionOf(page, 'keys')],
  ['More apps', "kind = 'grant'", (page) => sectionOf(page, 'apps')],
  ['More revoked and expired keys', 'revoked_at = now()', (page) => sectionOf(page, 'keys')],
  ['Older calls', '', (page) => sectionOf(page, 'calls')],
])('"%s" leads to each row once, though all have the same time', async (label, change, part) => {
  const { id, name } = await server.accounts.create(label)
  await crowd(server.sql, id, { keys: 60 })
  if (change) await server.sql`update lintel.keys set ${server.sql.unsafe(change)} where account_id = ${id}`
  let { visitor, page } = await signedIn(server, name)
  const seen = namesIn(part(page))
  expect(seen.length).toBeLessThanOrEqual(25)
  while (linkTo(page, label)) {
    page = await visitor.open(linkTo(page, label))
    seen.push(...namesIn(part(page)))
  }
  expect(seen.sort()).toEqual(Array.from({ length: 60 }, (_, n) => `key-${n + 1}`).sort())
})

test('revoking the last key of a page does not move the next page', async () => {
  const { visitor, page } = await signedIn(server, 'large')
  const next = async () => namesIn(sectionOf(await visitor.open(linkTo(page, 'More keys')), 'keys')).slice(0, 25)
  const before = await next()
  await visitor.submit(page, page.html.match(/[^"]+\/revoke/g).at(-1))
  expect(await next()).toEqual(before)
})

test.each([null, 'ann'])('the page of the user %s reads few rows, also from a cached plan', async (user) => {
  const { runtime } = server
  const read = (definition) =>
    rowsRead(runtime.database, async (database) => {
      await database.sql`set local plan_cache_mode = force_generic_plan`
      await overviewFor(
        { ...createSite(definition, runtime), database, activity: runtime.activity },
        { account: large, user },
        new URLSearchParams(),
      )
    })
  expect(await read({ ...runtime.definition, credits: null })).toBeLessThan(300)
  await server.sql`analyze`
  expect(await read({ ...runtime.definition, credits: null })).toBeLessThan(300)
  // The chart adds up each key's spending, and a user's charges are searched for in the account's ledger.
  expect(await read(runtime.definition)).toBeLessThan(300 + 3 * 1500)
})

test('calls that were recorded without their account are given it at a later flush', async () => {
  const caller = await server.caller()
  await caller.call('whoami')
  await server.runtime.activity.flush()
  await server.sql`update lintel.activity set of_account = null where key_id = ${caller.keyId}`
  await caller.ping()
  expect((await signedIn(server, caller.account)).page.text).toContain('whoami ok')
})

test('the totals count every key, not only those on the page', async () => {
  expect((await signedIn(server, 'large')).page.text).toContain('Spent today 1,500 credits')
  expect((await signedIn(server, 'large', { user: 'ann' })).page.text).toContain('You spent today 150 credits')
})

test("a key is found by its name, user, id, hint or token, and only among the viewer's own", async () => {
  const { keyId, token } = await server.key('large', { name: '100% <Mine>', user: 'bob' })
  const [owner, ann] = [await signedIn(server, 'large'), await signedIn(server, 'large', { user: 'ann' })]
  for (const find of ['% <mINE', 'bob', keyId, token.slice(-4), token]) {
    const address = `${KEYS}?${new URLSearchParams({ find })}`
    const { html } = await owner.visitor.open(address)
    expect(html).toContain(`${keyId}/revoke`)
    expect(html).not.toMatch(/<mine|lintel_[\da-f]{48}/i)
    expect((await ann.visitor.open(address)).html).not.toContain(`${keyId}/revoke`)
  }
  expect((await owner.visitor.open(`${KEYS}?find=no%00such`)).text).toContain('No working key matches')
  expect((await owner.visitor.open(`${KEYS}?keys=a,b,c`)).status).toBe(400)
})

test('a search that stops early says so, and goes on from there', async () => {
  const ann = await server.caller({ credits: 9, user: 'ann' })
  await ann.call('buy_note', { price: 3, maxCredits: 3 })
  await crowd(server.sql, ann.accountId, { keys: 0, entries: MOST_SEARCHED, days: 0 })
  const { visitor, page } = await signedIn(server, ann.account, { user: 'ann' })
  expect(page.text).toContain('None among the first 25,000.')
  const further = await visitor.open(linkTo(page, 'Look further'))
  expect(sectionOf(further, 'ledger')).toContain('−3')
  expect(linkTo(further, 'Look further')).toBeUndefined()
})

test("an account's pages wait for each other, and for no other account's", async () => {
  // A page begins by flushing.
  const begun = vi.fn()
  const send = variantOf(server, { activity: { flush: begun } })
  const { visitor } = await signedIn(server, 'large', { send })
  let open = null
  const gate = new Promise((resolve) => {
    open = resolve
  })
  begun.mockClear().mockImplementationOnce(() => gate)
  const asked = Array.from({ length: MOST_IN_LINE + 1 }, async () => (await visitor.open(KEYS)).status)
  expect(await Promise.race(asked)).toBe(429)
  expect((await signedIn(server, (await server.caller()).account, { send })).page.status).toBe(200)
  expect(begun).toHaveBeenCalledTimes(2)
  open()
  expect((await Promise.all(asked)).filter((status) => status === 200)).toHaveLength(MOST_IN_LINE)
  expect((await visitor.open(KEYS)).status).toBe(200)
})
