import fc from 'fast-check'
import { beforeEach, describe, expect, test } from 'vitest'
import { creditOperations } from '../operations/credits.js'
import { CreditsModel } from '../test-support/credits-model.js'
import { begin, chargeOf, pricedService, statusOf, usePricedServer } from '../test-support/prices.js'

const START = Date.parse('2031-01-31T23:00:00Z')
const FEBRUARY = '2031-02-01T00:00:00.000Z'
const HOUR = 3_600_000

const AMOUNTS = { free: 10, pro: 50, none: 0 }
const CAPS = {
  hourly: { counts: 'credits', per: 'key', max: { default: 1000, free: 14 }, window: '1h', tools: ['metered_quoted'] },
  daily: {
    counts: 'credits',
    per: 'account',
    max: { default: 25, pro: 40 },
    period: 'day',
    tools: ['metered_quoted', 'priced'],
  },
}
const service = pricedService({ limits: CAPS, credits: { allowance: { amount: AMOUNTS, period: 'month' } } })
const server = usePricedServer(service, START)
beforeEach(() => server.setClock(START))

const buy = (caller, cost) => caller.call('quoted', { cost, maxCredits: cost })
const changePlan = (caller, plan) => server.accounts.update(caller.account, { plan })
const ledgerOf = async ({ account }) =>
  (await server.credits.history(account)).map(({ kind, amount }) => `${kind} ${amount}`).reverse()
const problemsOf = async ({ account }) =>
  (await server.credits.verify()).problems.filter((found) => found.account === account).map(({ problem }) => problem)

/** The balance and the allowance in it, which a handler and an operator must see alike. */
async function fundsOf(caller) {
  const [{ balance, allowance }, record] = [await statusOf(caller), await server.accounts.get(caller.account)]
  expect(record).toMatchObject({ balance, allowance })
  return [balance, allowance.remaining]
}

test('every reader sees the allowance before any call, and reading the balance writes nothing', async () => {
  const caller = await server.caller()
  const shown = { balance: 10, allowance: { amount: 10, remaining: 10, renewsAt: FEBRUARY } }
  expect(await statusOf(caller)).toMatchObject(shown)
  expect((await server.accounts.list()).find(({ id }) => id === caller.accountId)).toMatchObject(shown)
  expect(await server.sql`select from lintel.ledger where account_id = ${caller.accountId}`).toHaveLength(0)
  expect(await server.credits.history(caller.account)).toMatchObject([{ kind: 'allowance', balance: 10, note: 'free' }])
})

test('it is spent before bought credits, renews, and does not roll over', async () => {
  const caller = await server.caller({ credits: 100 })
  await buy(caller, 4)
  expect(await fundsOf(caller)).toEqual([106, 6])
  await server.setClock('2031-06-15')
  expect(await fundsOf(caller)).toEqual([110, 10])
  await buy(caller, 13)
  expect(await fundsOf(caller)).toEqual([97, 0])
  expect(await ledgerOf(caller)).toEqual([
    'allowance 10',
    'grant 100',
    'call -4',
    'expiry -6',
    'allowance 10',
    'call -13',
  ])
})

test('it follows the plan at once, and going back and forth gives nothing twice', async () => {
  const caller = await server.caller({ credits: 5 })
  await buy(caller, 8)
  const seen = []
  for (const [plan, cost] of [
    ['pro', 12],
    ['free', 0],
    ['pro', 0],
    ['none', 0],
    ['pro', 0],
  ]) {
    await changePlan(caller, plan)
    seen.push(await fundsOf(caller))
    await buy(caller, cost)
  }
  expect(seen).toEqual([
    [47, 42],
    [5, 0],
    [35, 30],
    [5, 0],
    [35, 30],
  ])
})

test.each([
  ['a downgrade', (caller) => changePlan(caller, 'none'), [7, 0]],
  ["the period's end", () => server.setClock(FEBRUARY), [27, 20]],
  ['both', (caller) => changePlan(caller, 'none').then(() => server.setClock(FEBRUARY)), [7, 0]],
])('a call that runs through %s still pays, and not with bought credits', async (_what, change, after) => {
  const caller = await server.caller({ credits: 7, plan: 'pro' })
  const running = await begin(caller, 'metered', { maxCredits: 45, use: 30 })
  await change(caller)
  await ledgerOf(caller)
  expect(await problemsOf(caller)).toEqual([])
  expect(chargeOf(await running.finish())).toBe(30)
  expect(await fundsOf(caller)).toEqual(after)
})

test('of many calls and readers that find a new period at once, one renews it', async () => {
  const caller = await server.caller()
  await buy(caller, 1)
  await server.setClock(FEBRUARY)
  await Promise.all(Array.from({ length: 12 }, (_, index) => (index % 3 ? buy(caller, 3) : ledgerOf(caller))))
  expect((await ledgerOf(caller)).slice(2)).toEqual(['expiry -9', 'allowance 10', 'call -3', 'call -3', 'call -3'])
})

test('low_balance names the renewal only to a call that it would pay for', async () => {
  const caller = await server.caller({ credits: 2 })
  await buy(caller, 9)
  expect(await buy(caller, 12)).toMatchObject({
    retryAfter: 3600,
    sentence: expect.stringMatching(/has 3 available.*when the allowance renews at 2031-02-01T00:00:00Z\.$/),
  })
  expect(await buy(caller, 13)).toMatchObject({
    retryAfter: undefined,
    sentence: expect.stringMatching(/add credits\.$/),
  })
})

describe('an operator', () => {
  test('spends the allowance first, and sets only the bought credits', async () => {
    const caller = await server.caller({ credits: 20 })
    await server.credits.spend(caller.account, 4)
    expect(await fundsOf(caller)).toEqual([26, 6])
    await server.accounts.update(caller.account, { credits: 1 })
    expect(await fundsOf(caller)).toEqual([7, 6])
    await server.credits.spend(caller.account, 7)
    expect((await buy(caller, 1)).code).toBe('low_balance')
    expect(await problemsOf(caller)).toEqual([])
  })

  test('may give the largest balance, and remove the account', async () => {
    const caller = await server.caller({ plan: 'none', credits: Number.MAX_SAFE_INTEGER - 3 })
    await changePlan(caller, 'pro')
    expect(await fundsOf(caller)).toEqual([Number.MAX_SAFE_INTEGER, 3])
    expect(chargeOf(await buy(caller, 5))).toBe(5)
    await server.accounts.remove(caller.account)
    expect((await buy(caller, 1)).status).toBe(401)
  })

  /** The last balance in the ledger, by a deployment with this allowance. */
  async function balanceWith(allowance, { account }) {
    const definition = { ...service.definition, credits: { ...service.definition.credits, allowance } }
    const credits = creditOperations({ database: server.runtime.database, service: { definition } })
    return (await credits.history(account))[0].balance
  }

  test('may take the allowance out of the spec, put it back, and change its period', async () => {
    const caller = await server.caller({ credits: 100 })
    await buy(caller, 4)
    expect(await balanceWith(undefined, caller)).toBe(100)
    expect(await balanceWith({ amount: 30, period: 'month' }, caller)).toBe(126)
    expect(await balanceWith({ amount: 5, period: 'day' }, caller)).toBe(105)
    await buy(caller, 3)
    for (const _flip of [1, 2]) {
      expect(await balanceWith({ amount: 5, period: 'day' }, caller)).toBe(102)
      expect(await balanceWith({ amount: 10, period: 'month' }, caller)).toBe(107)
    }
    expect(await problemsOf(caller)).toEqual([])
  })
})

const setting = (change) => `update lintel.balances set ${change} where account_id = $1`
const FORGED = `insert into lintel.ledger (account_id, kind, amount) values ($1, 'allowance', 10)`

test.each([
  ['more allowance', setting('allowance = 9'), /the allowance is 9, but the ledger leaves 6/],
  ['forgotten spending', setting('allowance_spent = 0'), /0 of the allowance count as spent, but the ledger has 4/],
  ['another period', setting(`allowance_since = '2001-01-01'`), /not of the period/],
  ['a forged entry', FORGED, /wrongly divided/],
  [
    'an allowance that rolls over',
    `with entry as (${FORGED} returning id) insert into lintel.allowance_parts select $1, id, 10, '2031-02-01' from entry`,
    /begins a period while/,
  ],
])('verify finds %s', async (_what, statement, problem) => {
  const caller = await server.caller({ credits: 5 })
  await buy(caller, 4)
  await server.sql.unsafe(statement, [caller.accountId])
  expect((await problemsOf(caller)).join()).toMatch(problem)
  await expect(server.sql`delete from lintel.allowance_parts`).rejects.toThrow('append-only')
  await server.accounts.remove(caller.account)
})

test('holds, charges, failures, periods, plans and limits agree with a simple model', async () => {
  const upTo = (max) => fc.integer({ min: 0, max })
  const call = fc.record({
    does: fc.constant('begin'),
    key: upTo(1),
    tool: fc.constantFrom('quoted', 'priced', 'metered_quoted', 'metered_quoted'),
    cost: upTo(9),
    extra: upTo(25),
    use: fc.option(upTo(16), { nil: undefined }),
    fails: fc.constantFrom(false, false, false, true),
  })
  const step = fc.oneof(
    { weight: 6, arbitrary: call },
    { weight: 5, arbitrary: fc.record({ does: fc.constant('finish'), which: upTo(3) }) },
    {
      weight: 2,
      arbitrary: fc.record({ does: fc.constant('wait'), ms: fc.constantFrom(HOUR / 2, HOUR, 24 * HOUR, 700 * HOUR) }),
    },
    { weight: 2, arbitrary: fc.record({ does: fc.constant('plan'), plan: fc.constantFrom(...Object.keys(AMOUNTS)) }) },
    {
      weight: 1,
      arbitrary: fc.record({ does: fc.constantFrom('grant', 'spend'), credits: fc.integer({ min: 1, max: 12 }) }),
    },
  )
  const seen = new Set()

  async function run(bought, steps) {
    await server.setClock(START)
    const first = await server.caller({ credits: bought })
    const keys = [first, await server.key(first.account, { dailyCredits: 18 })]
    const model = new CreditsModel({ amounts: AMOUNTS, caps: CAPS, dailyLimits: [Infinity, 18], bought, now: START })
    const running = []

    const actions = {
      async begin({ key, tool, cost, extra, use, fails }) {
        const least = tool === 'priced' ? 3 : cost
        const isMetered = tool === 'metered_quoted'
        const charge = use === undefined || isMetered ? use : Math.min(use, least)
        const input = { cost, maxCredits: least + extra, use: charge, ending: fails ? 'fail' : undefined }
        const begun = await begin(keys[key], tool, input)
        const { hold, codes } = model.hold({ key, tool, least, most: isMetered ? least + extra : least })
        if (!hold) {
          seen.add(begun.refusal?.code)
          return expect(codes).toContain(begun.refusal?.code)
        }
        expect([begun.refusal?.sentence, begun.budget ?? least]).toEqual([undefined, hold.budget])
        running.push({ ...begun, hold, codes, charge: charge ?? least, fails })
      },
      async finish({ which }) {
        if (running.length === 0) return
        const [{ finish, hold, codes, charge, fails }] = running.splice(which % running.length, 1)
        const reply = await finish()
        seen.add(reply.code)
        if (charge > hold.budget) expect(codes).toContain(reply.code)
        else expect(reply.code ?? chargeOf(reply)).toBe(fails ? 'internal' : charge)
        model.end(hold, reply.code ? null : charge)
      },
      wait: ({ ms }) => server.setClock(model.wait(ms)),
      plan: ({ plan }) => changePlan(first, model.changePlan(plan)),
      grant: ({ credits }) => server.credits.grant(first.account, model.grant(credits)),
      async spend({ credits }) {
        const outcome = await server.credits.spend(first.account, credits).catch((error) => error)
        expect(outcome.code).toBe(model.spend(credits) ? undefined : 'low_balance')
      },
    }
    try {
      for (const next of steps) {
        await actions[next.does](next)
        const { balance, allowance } = await server.accounts.get(first.account)
        expect({ balance, remaining: allowance.remaining }).toEqual(model.funds)
        expect(balance).toBeGreaterThanOrEqual(model.held)
      }
      while (running.length > 0) await actions.finish({ which: 0 })
    } finally {
      await Promise.all(running.map(({ finish }) => finish()))
    }
    expect((await server.credits.history(first.account))[0]?.balance ?? 0).toBe(model.funds.balance)
  }

  await fc.assert(fc.asyncProperty(upTo(40), fc.array(step, { minLength: 25, maxLength: 35 }), run), {
    seed: 20_310_131,
    numRuns: 12,
    endOnFailure: true,
  })
  expect(seen).toEqual(
    new Set([undefined, 'internal', 'over_max_credits', 'low_balance', 'daily_limit', 'spending_limit']),
  )
  expect((await server.credits.verify()).problems).toEqual([])
})
