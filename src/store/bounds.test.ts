import { beforeEach, describe, expect, test } from 'vitest'
import { Budget } from '../runtime/limits/budgets.js'
import { POSTGRES } from '../test-support/database.js'
import { begin, chargeOf, pricedService, statusOf, usePricedServer } from '../test-support/prices.js'
import { startServer } from '../test-support/server.js'
import { takeReadings } from './readings.js'

const START = Date.parse('2031-01-31T23:00:00Z')
const MINUTE = 60_000
const UPGRADE = 'https://example.com/plans'

const onCredits = (rest) => ({ counts: 'credits', per: 'account', ...rest })
const service = pricedService({
  limits: {
    monthly: onCredits({ max: { free: 20, pro: 'unlimited', none: 0 }, period: 'month', upgradeUrl: UPGRADE }),
    sliding: onCredits({ per: 'user', max: { default: 'unlimited', pro: 50 }, window: '10m', tools: ['quoted'] }),
    watched: onCredits({ max: 4, period: 'day', tools: ['priced_plain'], enforce: false }),
  },
})
const server = usePricedServer(service, START)
beforeEach(() => server.setClock(START))

const buy = (caller, cost, rest) => caller.call('quoted', { cost, maxCredits: cost, ...rest })
const rich = (options) => server.caller({ credits: 1000, ...options })

describe('a limit on credits', () => {
  test('refuses what would pass it until the period ends, and says so with its name and link', async () => {
    const caller = await rich()
    await buy(caller, 18)
    const refused = await buy(await server.key(caller.account), 3)
    expect(refused.sentence).toBe(
      'This call could cost 3 credits, and this account has 2 left of its limit of 20 credits per month. Nothing was spent. ' +
        `Ask for less, or try again at 2031-02-01T00:00:00Z. The account's owner can get more here: ${UPGRADE}`,
    )
    expect(refused.result._meta).toEqual({
      'lintel/error': { code: 'spending_limit', retryAfter: 3600, limit: 'monthly', upgradeUrl: UPGRADE },
    })
    expect(chargeOf(await buy(caller, 2))).toBe(2)
    await server.setClock(START + 60 * MINUTE)
    expect(chargeOf(await buy(caller, 20))).toBe(20)
  })

  test('names no wait for a call that would never fit, nor for room that running calls hold', async () => {
    const caller = await rich()
    const noWait = (words) => ({
      code: 'spending_limit',
      retryAfter: undefined,
      sentence: expect.stringMatching(words),
    })
    expect(await buy(caller, 21)).toMatchObject(noWait(/Waiting will not help/))
    const running = await begin(caller, 'quoted', { cost: 15, maxCredits: 15, use: 1 })
    expect(await buy(caller, 6)).toMatchObject(noWait(/has 5 left.*still running hold 15 more/))
    await running.finish()
    expect(chargeOf(await buy(caller, 19))).toBe(19)
  })

  test('counts the charge and not the quote, and nothing for a failure or a replay', async () => {
    const caller = await rich()
    await buy(caller, 20, { ending: 'fail' })
    for (const _time of [1, 2]) await buy(caller, 10, { use: 4, idempotencyKey: 'once' })
    const { buckets } = new Budget(service.definition.limits[0])
    const bucket = buckets.sharedBy({ accountId: caller.accountId, user: null }, {})
    const readings = await takeReadings(server.runtime.database, [{ bucket, capacity: 20 }])
    expect(readings).toMatchObject([{ used: 4, freesInMs: 60 * MINUTE }])
  })

  test('with a sliding window waits for just as much as must leave it, for each user', async () => {
    const ann = await rich({ plan: 'pro', user: 'ann' })
    for (const minutes of [0, 2, 4]) {
      await server.setClock(START + minutes * MINUTE)
      await buy(ann, 15)
    }
    const waits = []
    for (const cost of [20, 21, 36]) waits.push((await buy(ann, cost)).retryAfter / 60)
    expect(waits).toEqual([6, 8, 10])
    expect(chargeOf(await buy(await server.key(ann.account, { user: 'bob' }), 50))).toBe(50)
    await server.setClock(START + 10 * MINUTE)
    expect(chargeOf(await buy(ann, 20))).toBe(20)
  })

  test('counts on an unlimited plan too, and gives way to own terms', async () => {
    const caller = await rich({ plan: 'pro' })
    await buy(caller, 30)
    await server.accounts.update(caller.account, { plan: 'free' })
    expect([(await buy(caller, 1)).code, chargeOf(await buy(caller, 0))]).toEqual(['spending_limit', 0])
    await server.limits.set(caller.account, 'monthly', 31)
    expect((await buy(caller, 2)).sentence).toContain('1 left of its limit of 31')
    await server.limits.unset(caller.account, 'monthly')
    await server.accounts.update(caller.account, { plan: 'none' })
    expect((await buy(caller, 1)).code).toBe('not_in_plan')
  })

  test('that is not enforced refuses nothing, and tells of each charge past it', async () => {
    const { runtime } = server
    const caller = await rich()
    const passed = []
    const { report } = runtime.reporter
    runtime.reporter.report = function (record, ...rest) {
      passed.push(record.overLimits)
      return report.call(this, record, ...rest)
    }
    for (const _time of [1, 2]) expect(chargeOf(await caller.call('priced_plain', { maxCredits: 3 }))).toBe(3)
    runtime.reporter.report = report
    expect(passed).toEqual([undefined, [{ limit: 'watched', tool: 'priced_plain' }]])
  })

  test('is exact for calls at once, over instances', async () => {
    const second = POSTGRES ? await startServer(service, { database: server.database }) : undefined
    const caller = await rich()
    const callers = [caller, second?.wire(caller.token) ?? caller]
    const replies = await Promise.all(Array.from({ length: 16 }, (_, index) => buy(callers[index % 2], 3)))
    await second?.close()
    expect(replies.map(({ code }) => code ?? 'ok').sort()).toEqual([
      ...Array(6).fill('ok'),
      ...Array(10).fill('spending_limit'),
    ])
  })

  test('is not the one that answers if another bound would outlast it', async () => {
    const poor = await server.caller({ credits: 20 })
    await buy(poor, 18)
    expect(await buy(poor, 3)).toMatchObject({ code: 'low_balance', retryAfter: undefined })
    const daily = await rich({ dailyCredits: 25 })
    await buy(daily, 10)
    expect(await buy(daily, 21)).toMatchObject({ code: 'spending_limit', retryAfter: undefined })
  })
})

describe('a metered call', () => {
  const BOUNDS = [
    ['over_max_credits', {}, 5, 5, /cost 30 credits, more than the maxCredits of 5 .*set to 30/],
    ['low_balance', { credits: 7 }, 100, 7, /cost 30 credits, and the account has 7 available.*add credits/],
    ['daily_limit', { dailyCredits: 9 }, 100, 9, /cost 30 credits, and this key has 9 left/],
    ['spending_limit', {}, 100, 20, /cost 30 credits, and this account has 20 left/],
  ]

  test.each(BOUNDS)(
    'holds what %s leaves, and gets that refusal for more',
    async (code, account, maxCredits, budget, words) => {
      const caller = await rich(account)
      const before = await statusOf(caller)
      const running = await begin(caller, 'metered', { maxCredits, use: 30 })
      expect([running.budget, (await statusOf(caller)).held]).toEqual([budget, budget])
      expect(await running.finish()).toMatchObject({ code, sentence: expect.stringMatching(words) })
      expect(await statusOf(caller)).toEqual(before)
      expect(chargeOf(await caller.call('metered', { maxCredits, use: budget }))).toBe(budget)
    },
  )

  test.each([
    ['swallow', 'over_max_credits', 0],
    ['wrap', 'over_max_credits', 0],
    ['settle for less', undefined, 5],
  ])('whose handler chooses to %s what charge threw is never free', async (ending, code, spent) => {
    const caller = await rich()
    expect((await caller.call('metered_plain', { maxCredits: 5, use: 6, ending })).code).toBe(code)
    expect((await statusOf(caller)).balance).toBe(1000 - spent)
  })

  test('needs its cost or else 1, and without a charge pays its cost or else 0', async () => {
    const caller = await server.caller({ credits: 10 })
    const outcomeOf = async (tool, input) => caller.call(tool, input).then((reply) => reply.code ?? chargeOf(reply))
    expect(await outcomeOf('metered', { maxCredits: 0 })).toBe('over_max_credits')
    expect(await outcomeOf('metered', { maxCredits: 8 })).toBe(0)
    expect(await outcomeOf('metered', { maxCredits: 8, use: 1.5 })).toBe('internal')
    expect(await outcomeOf('metered_quoted', { maxCredits: 99, cost: 11 })).toBe('low_balance')
    expect(await outcomeOf('metered_quoted', { maxCredits: 8, cost: 2 })).toBe(2)
    expect(await outcomeOf('metered_quoted', { maxCredits: 8, cost: 2, use: 8 })).toBe(8)
    expect(await outcomeOf('metered', { maxCredits: 8 })).toBe('low_balance')
  })

  test("that holds the key's whole day does not send the next call away until tomorrow", async () => {
    const caller = await server.caller({ credits: 100, dailyCredits: 10 })
    const first = await begin(caller, 'metered', { maxCredits: 99, use: 1 })
    const held = { code: 'daily_limit', retryAfter: undefined, sentence: expect.stringMatching(/running hold 10 more/) }
    expect(await buy(caller, 3)).toMatchObject(held)
    await first.finish()
    expect(chargeOf(await buy(caller, 3))).toBe(3)
    expect(await buy(caller, 7)).toMatchObject({
      retryAfter: expect.any(Number),
      sentence: expect.stringMatching(/resets at 2/),
    })
  })

  test('that holds the whole balance is named to the next call, and an expired hold gives way', async () => {
    const caller = await server.caller({ credits: 10 })
    const first = await begin(caller, 'metered', { maxCredits: 99 })
    expect((await buy(caller, 1)).sentence).toMatch(/0 available.*still running hold 10 more/)
    await server.sql`update lintel.holds set amount = 6, expires_at = now() where account_id = ${caller.accountId}`
    expect((await caller.call('metered', { maxCredits: 99 })).output).toEqual({ budget: 10 })
    await first.finish()
  })
})

test('a price needs no cost in a handler of either shape', async () => {
  const caller = await rich()
  for (const tool of ['priced', 'priced_plain']) expect(chargeOf(await caller.call(tool, { maxCredits: 9 }))).toBe(3)
})

test('a charge above a quote is an error, whose log line points to metered', async () => {
  expect((await buy(await rich(), 2, { use: 3, maxCredits: 9 })).code).toBe('internal')
  expect(server.logged.join()).toContain('more than the quote of 2. To charge a call what it used')
})
