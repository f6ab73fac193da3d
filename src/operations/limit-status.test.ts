import { describe, expect, test } from 'vitest'
import { limitsText } from '../cli/limits-text.js'
import { connect } from '../index.js'
import { crowd, rowsRead } from '../test-support/crowd.js'
import { gate, notes, useNotesServer } from '../test-support/notes.js'
import { signedIn } from '../web/test-support/visitor.js'
import { readAccountLimits } from './limit-status.js'

const upgradeUrl = 'https://example.com/pricing'
const calls = (tool, rest) => ({ counts: 'calls', tools: [tool], per: 'account', ...rest })
const server = useNotesServer({
  overlay: {
    limits: {
      sliding: calls('echo', { per: 'key', max: 2, window: '1h', upgradeUrl }),
      fixed: calls('echo', { per: 'user', max: 50, window: '24h', algorithm: 'fixed' }),
      bucket: calls('whoami', { max: 1, window: '1h', algorithm: 'bucket', burst: 4 }),
      monthly: calls('whoami', { max: { free: 1000, pro: 'unlimited' }, period: 'month' }),
      planned: calls('whoami', { max: 1, period: 'month', enforce: false }),
      lists: calls('list_notes', { max: { free: 0, pro: 30 }, window: '1m', upgradeUrl }),
      running: { counts: 'running', tools: ['inspect'], per: 'account', max: { free: 1, pro: 'unlimited' } },
      spending: { counts: 'credits', per: 'account', max: 500, period: 'month' },
      keys: { counts: 'keys', per: 'account', max: { free: 3, pro: 'unlimited' } },
      'user-keys': { counts: 'keys', per: 'user', max: 5 },
      addresses: { counts: 'requests', per: 'ip', max: 100000, window: '1m' },
    },
  },
})

const HOUR_MS = 3_600_000
const byName = ({ limits }) => Object.fromEntries(limits.map((status) => [status.limit, status]))
const show = async (account) => byName(await server.limits.show(account))
const textFor = async (account) => limitsText(account, await server.limits.show(account)).replace(/ +/g, ' ')
const inAnHour = expect.toSatisfy((at) => Math.abs(Date.parse(at) - Date.now() - HOUR_MS) < 30_000)

function nextMonth() {
  const now = new Date()
  return new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + 1)).toISOString()
}

async function repeat(count, caller, tool) {
  for (let done = 0; done < count; done++) await caller.call(tool)
}

async function settingsOf(account, user) {
  const { page } = await signedIn(server, account, { user })
  return { text: page.text.slice(page.text.lastIndexOf('Limits In force')), html: page.html }
}

/** Ann has two keys, of which one is full, and Bob has one. */
async function team() {
  const ann = await server.caller({ user: 'ann' })
  const laptop = await server.key(ann.account, { user: 'ann', name: '<b>Laptop</b>' })
  const bob = await server.key(ann.account, { user: 'bob', name: 'Robot' })
  await Promise.all([repeat(1, ann, 'echo'), repeat(3, laptop, 'echo'), repeat(1, bob, 'echo')])
  return { account: ann.account, laptop }
}

test("an account's limits show their number, their use and when they free", async () => {
  const caller = await server.caller()
  await repeat(3, caller, 'whoami')
  const shown = await show(caller.account)
  expect(shown.monthly).toEqual({
    limit: 'monthly',
    counts: 'calls',
    per: 'account',
    meter: 'calendar',
    description: '1,000 calls to whoami per month',
    max: 1000,
    burst: null,
    source: 'plan',
    until: null,
    planMax: 1000,
    enforced: true,
    upgradeUrl: null,
    used: 3,
    freesAt: nextMonth(),
    holders: [],
  })
  expect(shown).toMatchObject({
    bucket: { description: '1 call to whoami per hour, in bursts of 4', burst: 4, used: 3, freesAt: inAnHour },
    planned: { max: 1, used: 3, enforced: false },
    lists: { description: 'no calls to list_notes', max: 0, upgradeUrl },
    sliding: { used: 0, freesAt: null, holders: [] },
    addresses: { max: 100000, used: null },
  })
  expect(await show(caller.account)).toMatchObject({ monthly: { used: 3 }, bucket: { used: 3 } })

  const text = await textFor(caller.account)
  expect(text).toContain(`planned account 1 call to whoami per month plan 3 of 1 ${nextMonth()} over, not enforced`)
  expect(text).toContain('lists account no calls to list_notes plan 0 - no access')
  expect(text).toContain(`To get more of lists: ${upgradeUrl}`)
  const settings = await settingsOf(caller.account)
  expect(settings.text).toContain('1,000 calls to whoami per month 3 of 1,000 used Resets')
  expect(settings.text).toContain('Counted, but not enforced 3 of 1 used Over')
  expect(settings.text).toContain('in bursts of 4 3 of 4 used More room in 60 minutes')
  expect(settings.text).toContain('No calls to list_notes No access Upgrade to get more')
  expect(settings.html).toContain(`href="${upgradeUrl}"`)
})

test('where a plan is unlimited, only what has a history is counted', async () => {
  const caller = await server.caller({ plan: 'pro' })
  await caller.call('whoami')
  expect(await show(caller.account)).toMatchObject({
    monthly: { description: 'unlimited calls to whoami', max: 'unlimited', used: 1 },
    running: { max: 'unlimited', used: null },
    keys: { max: 'unlimited', used: 1 },
  })
  expect((await settingsOf(caller.account)).text).toContain('Unlimited calls to whoami 1 used')
})

test('a running call is in use until it ends', async () => {
  const caller = await server.caller()
  const { step, reached, open } = gate()
  const running = caller.call('inspect', { script: [step] })
  await reached
  const [during, settings] = await Promise.all([show(caller.account), settingsOf(caller.account)]).finally(open)
  expect(during.running).toMatchObject({ description: '1 call to inspect at once', used: 1, freesAt: null })
  expect(settings.text).toContain('1 of 1 used Full More room when a call ends')
  await running
  await expect.poll(async () => (await show(caller.account)).running.used).toBe(0)
})

test("spending counts under a limit on credits, which holds to the account's own number", async () => {
  const caller = await server.caller({ credits: 100 })
  await server.limits.set(caller.account, 'spending', 10)
  const buy = (idempotencyKey) => caller.call('buy_note', { price: 7, maxCredits: 7, idempotencyKey })
  expect([(await buy('a')).code, (await buy('b')).code]).toEqual([undefined, 'spending_limit'])
  const { spending } = await show(caller.account)
  expect(spending).toMatchObject({ description: '10 credits per month', used: 7, freesAt: nextMonth() })
})

test('a limit on keys has room again when enough of them have expired', async () => {
  const { account } = await server.caller()
  for (const year of [2098, 2097]) await server.keys.create(account, { user: 'ann', expiresAt: `${year}-01-01` })
  expect(await show(account)).toMatchObject({
    keys: { used: 3, freesAt: '2097-01-01T00:00:00.000Z' },
    'user-keys': {
      used: 2,
      holders: [
        { user: 'ann', used: 2 },
        { user: null, used: 1, freesAt: null },
      ],
    },
  })
  await server.limits.set(account, 'keys', 2)
  expect((await show(account)).keys.freesAt).toBe('2098-01-01T00:00:00.000Z')
  await server.limits.set(account, 'keys', 1)
  expect((await settingsOf(account)).text).toContain('3 of 1 used Full Revoke 3 keys to make room')
})

test("own terms show with their end and the plan's number, and one that the spec has lost can be unset", async () => {
  const { account, accountId } = await server.caller()
  await server.limits.set(account, 'bucket', 5, { until: '2099-01-31' })
  await server.sql`insert into lintel.own_limits values (${accountId}, 'gone', 7), (${accountId}, 'addresses', null)`
  const shown = await server.limits.show(account)
  expect(byName(shown)).toMatchObject({
    bucket: { max: 5, burst: 20, source: 'own', until: '2099-01-31T00:00:00.000Z', planMax: 1 },
    addresses: { max: 100000, source: 'plan' },
  })
  expect(shown.leftOver).toEqual([
    { limit: 'addresses', max: 'unlimited', until: null },
    { limit: 'gone', max: 7, until: null },
  ])
  expect(await textFor(account)).toMatch(/own until 2099-01-31\S+ \(plan: 1\).*no longer has.*\ngone 7/s)
  expect((await settingsOf(account)).text).toMatch(/Own terms until 31 Jan 2099, 00:00 ?, in place of the plan's 1 /)
  await server.limits.unset(account, 'gone')
  expect((await server.limits.show(account)).leftOver).toHaveLength(1)
})

describe('limits per key and per user', () => {
  test("name those who have used them, the busiest first, also to the operator's app", async (context) => {
    const { account, laptop } = await team()
    const lintel = connect(notes, server.database.settings)
    context.onTestFinished(lintel.close)
    const shown = await lintel.limits.show(account)
    const { sliding, fixed } = byName(shown)
    expect([shown.partial, sliding.used, sliding.holders.map(({ used }) => used)]).toEqual([false, 2, [2, 1, 1]])
    expect(sliding.holders[0]).toEqual({
      key: { id: laptop.keyId, name: '<b>Laptop</b>', hint: laptop.token.slice(-4) },
      user: 'ann',
      used: 2,
      freesAt: inAnHour,
    })
    const freesAt = expect.stringMatching(/T00:00:00\.000Z$/)
    expect(fixed.holders).toEqual([
      { key: null, user: 'ann', used: 3, freesAt },
      { key: null, user: 'bob', used: 1, freesAt },
    ])
    expect(await textFor(account)).toMatch(new RegExp(`sliding ann ${laptop.keyId} <b>Laptop</b> 2 of 2 \\S+ full`))
  })

  test("show a user nothing of another's", async () => {
    const { account } = await team()
    const whole = await settingsOf(account)
    for (const words of ['<b>Laptop</b>', 'Robot', 'ann 3 of 50 used', 'bob 1 of 50 used', 'ann 2 of 5 used']) {
      expect(whole.text).toContain(words)
    }
    expect(whole.html).not.toContain('<b>Laptop')
    const { text } = await settingsOf(account, 'bob')
    for (const words of ['Robot', 'per 24 hours 1 of 50 used', '5 keys 1 of 5 used']) expect(text).toContain(words)
    expect(text).not.toMatch(/Laptop|\bann\b|3 of 50|2 of 2/)
  })

  test('read only some of very many keys, among them those that called last, and say so', async () => {
    const caller = await server.caller({ plan: 'pro', expiresAt: '2099-01-01' })
    await crowd(server.sql, caller.accountId, { keys: 1100, days: 0 })
    await caller.call('echo')
    await server.runtime.activity.flush()
    const asker = { account: { id: caller.accountId, plan: 'pro' }, user: null }
    const { definition, database } = server.runtime
    const limits = definition.limits.filter(({ counts }) => counts !== 'keys')
    expect(await rowsRead(database, (one) => readAccountLimits(one, { limits }, asker, 20))).toBeLessThan(60)

    const shown = await server.limits.show(caller.account)
    expect([shown.partial, byName(shown).sliding.holders[0].key.id]).toEqual([true, caller.keyId])
    expect(limitsText('many', shown)).toContain('too many keys to read them all')
    expect((await settingsOf(caller.account)).text).toMatch(/1 of 2 used.*too many keys and apps to read them all/)
  })
})
