import { describe, test, vi } from 'vitest'
import {
  KEYS,
  LONG,
  MONTHLY,
  NO_CODES,
  RUNNING,
  RUNNING_WITH_HEADERS,
  SPENDING,
  withTwoPrices,
} from '../../test-support/shop-faults.js'
import { runOnShop } from '../../test-support/shop-server.js'
import { inTimeWarp } from '../../test-support/time-warp.js'

// Most of these runs only wait for a slow tool.
vi.setConfig({ maxConcurrency: 16 })

const only = (prefixes, ...more) => ['--only', prefixes, ...more]
const ofRunning = (...names) => names.map((name) => `limits.running-${name}:cap`)
const ofSpending = (...names) => names.map((name) => `limits.spending-${name}:cap`)
const ALL_OF_RUNNING = ofRunning('allowed', 'refused', 'freed', 'holder')
const ALL_OF_SPENDING = ofSpending('cap', 'holder', 'refusal')

describe.concurrent('a server that keeps its limit', () => {
  test.for([
    ['running calls of an account', RUNNING, ALL_OF_RUNNING],
    ['running calls of a user, refused with 429', { ...RUNNING, per: 'user', max: 1, refusal: 'http' }, ALL_OF_RUNNING],
    ['running calls that are only recorded', { ...RUNNING, enforce: false }, ofRunning('allowed')],
    ['no running calls on a plan', { ...RUNNING, max: { pro: 0 } }, ['limits.running-refused:cap/pro']],
    ["an account's credits in a month", MONTHLY, ALL_OF_SPENDING],
    [
      "a key's credits, which a price does not divide",
      { ...SPENDING, per: 'key', max: 20, tools: ['report'] },
      ALL_OF_SPENDING,
    ],
    ["a user's credits in a short window", { ...SPENDING, per: 'user', max: 9, window: '5s' }, ALL_OF_SPENDING],
    ['credits in a fixed window', { ...LONG, algorithm: 'fixed' }, ALL_OF_SPENDING],
    ['credits in a window of any kind', LONG, ALL_OF_SPENDING],
    ['credits that are only recorded', { ...MONTHLY, enforce: false }, ofSpending('unbound')],
    ['no credits on a plan', { ...MONTHLY, max: { pro: 0 } }, ['limits.spending-refusal:cap/pro']],
    ['keys by plan', { ...KEYS, max: { free: 3 } }, ['limits.keys:cap/free', 'limits.keys:cap/pro']],
    ['keys of a user', { ...KEYS, per: 'user' }, ['limits.keys:cap']],
  ])('is proved: %s', async ([, cap, ids], { expect }) => {
    const args = only('limits.running,limits.spending,limits.keys', '--strict')
    const { idsOf, troubles, exitCode, out } = await runOnShop({ contract: { limits: { cap } }, args })
    expect(troubles, out).toEqual([])
    expect(idsOf('passed'), out).toEqual(expect.arrayContaining(ids))
    expect(exitCode, out).toBe(0)
  })

  test('is not blamed for freeing a place just after its answer', async ({ expect }) => {
    const setUp = { contract: { limits: { cap: RUNNING } }, fault: 'frees-places-late' }
    const { idsOf, out } = await runOnShop({ ...setUp, args: only('limits.running') })
    expect(idsOf('passed'), out).toEqual(ALL_OF_RUNNING)
  })

  test('is not blamed for a place that is freed between a refusal and its header', async ({ expect }) => {
    const setUp = { contract: RUNNING_WITH_HEADERS, fault: 'frees-places-meanwhile' }
    const { idsOf, out } = await runOnShop({ ...setUp, args: only('limits.running-refused') })
    expect(idsOf('passed'), out).toEqual(ofRunning('refused'))
  })

  test('is proved without codes or sentences', async ({ expect }) => {
    const contract = { limits: { cap: RUNNING, money: MONTHLY }, ...NO_CODES }
    const { idsOf, troubles, out } = await runOnShop({ contract, args: only('limits.running-refused,limits.spending') })
    expect(troubles, out).toEqual([])
    expect(idsOf('passed'), out).toEqual(
      expect.arrayContaining(['limits.running-refused:cap', 'limits.spending-cap:money']),
    )
  })

  test('has what the dearest tool leaves spent by a cheaper one', async ({ expect }) => {
    const setUp = withTwoPrices({ contract: { limits: { cap: { ...SPENDING, max: 31 } } } })
    const { report, idsOf, out } = await runOnShop({ ...setUp, args: only('limits.spending') })
    expect(idsOf('passed'), out).toEqual(ALL_OF_SPENDING)
    expect(report.checks[0].note).toBe('Refused after 31 of 31 credits.')
  })

  test('has its area proved by that limit alone', async ({ expect }) => {
    const { report } = await runOnShop({ contract: { limits: { cap: MONTHLY } }, args: only('limits.') })
    expect(report.coverage.limits.verdict).toBe('proved')
  })
})

describe.concurrent('where the kit cannot tell', () => {
  test('a tool that is too quick to overlap leaves the limit not proved', async ({ expect }) => {
    const cap = { ...RUNNING, tools: ['get_credits'] }
    const { report, exitCode } = await runOnShop({ contract: { limits: { cap } }, args: only('limits.running') })
    const refused = report.checks.find(({ id }) => id === 'limits.running-refused:cap')
    expect(refused).toMatchObject({ status: 'skipped', note: expect.stringMatching(/^Not proved/) })
    expect(exitCode).toBe(0)
  })

  test('calls that are queued are not said to be too quick', async ({ expect }) => {
    const setUp = { contract: { limits: { cap: { ...RUNNING, max: 1 } } }, fault: 'queues-calls', workMs: 150 }
    const { report } = await runOnShop({ ...setUp, args: only('limits.running-refused') })
    expect(report.checks).toMatchObject([{ status: 'skipped', note: expect.stringContaining('may queue them') }])
  })

  test('a paid tool that may not be called is named', async ({ expect }) => {
    const setUp = { contract: { limits: { cap: MONTHLY } }, target: { allow: { writes: ['export'], spend: 100 } } }
    const { report } = await runOnShop({ ...setUp, args: only('limits.spending-cap') })
    expect(report.checks).toMatchObject([{ status: 'passed', note: expect.stringMatching(/Not tried.*: report\.$/) }])
  })

  test('what needs codes or sentences is said not to be judged', async ({ expect }) => {
    const setUp = { contract: { limits: { cap: { ...MONTHLY, max: { pro: 30 } } }, ...NO_CODES } }
    const args = only('limits.spending-refusal,credits.metered')
    const { report } = await runOnShop({ ...setUp, fault: 'crashes-over-budget', args })
    const noteOf = (prefix) => report.checks.find(({ id }) => id.startsWith(prefix)).note
    expect(noteOf('limits.')).toMatch(/Not judged: that it refuses as spending_limit.* Not judged: the wait/)
    expect(noteOf('credits.')).toContain('Not judged: that a smaller maxCredits')
  })

  test('a limit that refuses too early is not said to have let too much through', async ({ expect }) => {
    const setUp = { contract: { limits: { cap: MONTHLY } }, kept: { limits: { cap: { ...MONTHLY, max: 20 } } } }
    const { report } = await runOnShop({ ...setUp, args: only('limits.spending-refusal') })
    expect(report.checks).toMatchObject([{ note: expect.stringContaining('expected 30 credits to be spent') }])
  })

  test('a limit on credits is not spent without allow.spend', async ({ expect }) => {
    const setUp = { contract: { limits: { cap: MONTHLY } }, target: { allow: { spend: 0 } } }
    const { report, exitCode } = await runOnShop({ ...setUp, args: only('limits.spending-cap', '--strict') })
    expect(report.checks).toMatchObject([{ status: 'skipped', needs: 'allow' }])
    expect(exitCode).not.toBe(0)
  })
})

describe.concurrent('the other checks', () => {
  const ofPrices = 'credits.charge,credits.max,credits.price,credits.parallel,credits.metered'

  test('pass on a server with metered calls, an allowance, a daily default and request ids', async ({ expect }) => {
    const credits = { allowance: { amount: { free: 10, pro: 50 }, period: 'month' }, dailyDefault: 22 }
    const args = only(`${ofPrices},credits.allowance,credits.daily-default,protocol.request-id`)
    const { report, out } = await runOnShop({ contract: { credits }, args })
    expect(report.summary, out).toMatchObject({ passed: 12, failed: 0, skipped: 0 })
  })

  test('do not fail a scenario for a limit on credits that only the spender is held to', async ({ expect }) => {
    const scenarios = { 'too-much': [{ call: 'report', with: { maxCredits: 3 }, refused: 'spending_limit' }] }
    const setUp = { contract: { limits: { cap: MONTHLY }, scenarios }, args: only('scenarios.passes') }
    const { report } = await runOnShop(setUp)
    expect(report.checks).toMatchObject([{ status: 'skipped', note: expect.stringContaining('keys.spender') }])
  })

  test('do not take a limit on credits for one on calls that is too tight', async ({ expect }) => {
    const calls = { counts: 'calls', tools: ['report'], per: 'account', max: 20, window: '1s' }
    const setUp = { contract: { limits: { cap: MONTHLY, calls } }, args: only('limits.not-too-tight') }
    const { report } = await runOnShop(setUp)
    expect(report.checks).toMatchObject([{ status: 'skipped', note: expect.stringContaining('in the way') }])
  })

  test('keep within a limit on running calls', async ({ expect }) => {
    const contract = { limits: { cap: { ...RUNNING, tools: ['report', 'export'], max: 1 } } }
    const setUp = { contract, fault: 'checks-before-it-holds', args: only('credits.parallel') }
    const { idsOf, shop } = await runOnShop(setUp)
    expect(idsOf('passed')).toEqual(['credits.parallel'])
    expect(shop.refusals).toEqual([])
  })

  test.for([[[]], [['--rate', '15']]])('and so does a load with %j', async ([pace], { expect }) => {
    const args = ['--mix', 'render', '--duration', '1s', ...pace]
    const { report, shop } = await runOnShop({
      contract: { limits: { cap: RUNNING } },
      workMs: 50,
      command: 'load',
      args,
    })
    expect(report.load.total.served).toBeGreaterThan(2)
    expect(shop.refusals).toEqual([])
  })

  test.for([{}, NO_CODES])('skip when credits run out, with %j', async (words, { expect }) => {
    const contract = { limits: { cap: { ...MONTHLY, max: 17 } }, ...words }
    const { troubles, idsOf, out } = await runOnShop({ contract, args: only(`tools.examples,${ofPrices}`) })
    expect(troubles, out).toEqual([])
    expect(idsOf('skipped')).toContain('credits.parallel')
  })
})

test('a short window that turns while it is drained is not a failure', async ({ expect }) => {
  const contract = { limits: { cap: { ...LONG, window: '2m' } }, ...NO_CODES }
  const setUp = { contract, fault: 'turns-after-two-calls', args: only('limits.spending-cap') }
  const { troubles, out } = await inTimeWarp('12:00:00', () => runOnShop(setUp))
  expect(troubles, out).toMatchObject([{ status: 'warning', expected: expect.stringContaining('a new window') }])
})
