import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { sweep } from '../../store/sweep.js'
import { gate, useNotesServer } from '../../test-support/notes.js'

const server = useNotesServer()

const buy = (caller, args = {}) => caller.call('buy_note', { price: 3, maxCredits: 3, ...args })
const stateOf = async (caller) => ({
  ...(await caller.call('get_credits')).output,
  notes: (await caller.call('list_notes')).output.notes.length,
})
const untouched = (balance) => ({ balance, held: 0, usedToday: 0, notes: 0 })
const expire = (table, { accountId }) =>
  server.sql`update ${server.sql(`lintel.${table}`)} set expires_at = now() - interval '1s' where account_id = ${accountId}`

test('a paid call is charged with its result, and may charge less than its quote', async () => {
  const caller = await server.caller({ credits: 10 })
  await buy(caller, { maxCredits: 100 })
  await buy(caller, { charge: 1 })
  await buy(caller, { charge: 0 })
  expect(await stateOf(caller)).toEqual({ balance: 6, held: 0, usedToday: 4, notes: 3 })
  const entries = await server.credits.history(caller.account)
  expect(entries.map(({ amount, balance, tool }) => [amount, balance, tool])).toEqual([
    [-1, 6, 'buy_note'],
    [-3, 7, 'buy_note'],
    [10, 10, null],
  ])
  expect((await server.audit.list(caller.account, { limit: 1 }))[0]).toMatchObject({
    action: 'call',
    detail: { tool: 'buy_note', credits: 0 },
  })
})

test('a paid success carries its charge, even of 0, with the request id of its ledger entry', async () => {
  const caller = await server.caller({ credits: 10 })
  const chargeOf = async (reply) => (await reply).result._meta?.['lintel/charge']
  const charge = await chargeOf(buy(caller, { charge: 2 }))
  const [entry] = await server.sql`
    select -amount::int as credits, request_id as "requestId" from lintel.ledger
    where account_id = ${caller.accountId} and kind = 'call'`
  expect(charge).toEqual(entry)
  expect(await chargeOf(buy(caller, { charge: 0 }))).toEqual({ credits: 0, requestId: expect.any(String) })
  expect(await chargeOf(buy(caller, { maxCredits: 1 }))).toBeUndefined()
  expect(await chargeOf(caller.call('create_note', { text: 'free' }))).toBeUndefined()
})

test.each([
  ['over_max_credits', {}, { maxCredits: 2 }, /cost 3 credits.*maxCredits of 2.*Nothing was spent.*set to 3/],
  ['daily_limit', { dailyCredits: 2 }, {}, /2 left of its daily limit of 2.*T00:00:00Z/],
  ['low_balance', {}, { price: 11, maxCredits: 11 }, /cost 11 credits.*10 available/],
  ['over_max_credits', {}, { price: 1, maxCredits: 0 }, /cost 1 credit, more/],
  ['trial_ended', { trialEndsAt: '2001-02-03' }, {}, /2001-02-03T00:00:00Z/],
  ['invalid_arguments', {}, { maxCredits: undefined }, /maxCredits is required/],
  ['not_found', {}, { parentId: 'foreign', maxCredits: 0 }, /note was not found/],
  ['internal', {}, { before: ['throw:x'] }, /nothing was charged/],
  ['internal', {}, { before: ['write'] }, /nothing was charged/],
  ['internal', {}, { script: ['throw:x'] }, /nothing was charged/],
  ['internal', {}, { script: ['badOutput'] }, /nothing was charged/],
  ['internal', {}, { charge: 4 }, /nothing was charged/],
  ['internal', {}, { price: -3 }, /nothing was charged/],
  ['internal', {}, { price: 0.5 }, /nothing was charged/],
])('%s spends and writes nothing (%#)', async (code, account, args, sentence) => {
  const caller = await server.caller({ credits: 10, ...account })
  expect(await buy(caller, args)).toMatchObject({ status: 200, code, sentence: expect.stringMatching(sentence) })
  expect(await stateOf(caller)).toEqual(untouched(10))
})

test.each([
  ['balance', { credits: 5 }, 'low_balance'],
  ['daily limit', { credits: 100, dailyCredits: 5 }, 'daily_limit'],
])('of many parallel calls with %s for one, exactly one succeeds', async (_name, account, code) => {
  const caller = await server.caller(account)
  const replies = await Promise.all(Array.from({ length: 20 }, () => buy(caller, { before: ['sleep:20'] })))
  expect(replies.map((reply) => reply.code ?? 'ok').sort()).toEqual([...Array(19).fill(code), 'ok'])
  expect(await stateOf(caller)).toMatchObject({ usedToday: 3, notes: 1 })
})

describe('a hold', () => {
  async function holding(account) {
    const caller = await server.caller(account)
    const { step, reached, open } = gate()
    const reply = buy(caller, { before: [step] })
    await reached
    return { caller, finish: () => open() ?? reply }
  }

  test('is respected by the operator', async () => {
    const { caller, finish } = await holding({ credits: 5 })
    expect(await stateOf(caller)).toMatchObject({ balance: 5, held: 3, usedToday: 3 })
    await expect(server.credits.spend(caller.account, 3)).rejects.toMatchObject({ code: 'low_balance' })
    await expect(server.accounts.update(caller.account, { credits: 0 })).rejects.toMatchObject({ code: 'low_balance' })
    await server.credits.spend(caller.account, 2)
    expect((await finish()).code).toBeUndefined()
    expect((await stateOf(caller)).balance).toBe(0)
  })

  test('that has expired frees its credits, and its call cannot commit', async () => {
    const { caller, finish } = await holding({ credits: 3 })
    await expire('holds', caller)
    expect((await buy(caller)).code).toBeUndefined()
    expect(await finish()).toMatchObject({ status: 503, code: 'unavailable' })
    expect(await stateOf(caller)).toEqual({ balance: 0, held: 0, usedToday: 3, notes: 1 })
  })

  test('counts toward the day on which it was taken', async () => {
    const { caller, finish } = await holding({ credits: 10, dailyCredits: 3 })
    await server.sql`update lintel.holds set day = day - 1 where account_id = ${caller.accountId}`
    await finish()
    expect(await stateOf(caller)).toMatchObject({ balance: 7, usedToday: 0 })
  })
})

describe('an idempotency key', () => {
  const idempotencyKey = 'once'

  test('replays the first success for free: to any key of the account, with any cap, and with no credits left', async () => {
    const caller = await server.caller({ credits: 3 })
    const first = await buy(caller, { idempotencyKey })
    const again = await (await server.key(caller.account)).call('buy_note', {
      idempotencyKey,
      maxCredits: 0,
      price: '3',
    })
    expect(again.result).toEqual(first.result)
    expect(await stateOf(caller)).toMatchObject({ balance: 0, notes: 1 })
  })

  test('charges once when it is sent many times at once', async () => {
    const caller = await server.caller({ credits: 30 })
    const replies = await Promise.all(
      Array.from({ length: 8 }, () => buy(caller, { idempotencyKey, before: ['sleep:150'] })),
    )
    expect(new Set(replies.map((reply) => reply.output.noteId)).size).toBe(1)
    expect(await stateOf(caller)).toEqual({ balance: 27, held: 0, usedToday: 3, notes: 1 })
  })

  test('refuses other arguments, is not used up by a failure, and belongs to one account', async () => {
    const [caller, other] = [await server.caller({ credits: 30 }), await server.caller({ credits: 30 })]
    expect((await buy(caller, { idempotencyKey, script: ['throw:x'] })).code).toBe('internal')
    const first = await buy(caller, { idempotencyKey })
    expect((await buy(caller, { idempotencyKey, price: 2 })).code).toBe('idempotency_conflict')
    expect((await buy(other, { idempotencyKey })).output.noteId).not.toBe(first.output.noteId)
  })

  test('lasts 24 hours, and is swept after', async () => {
    const caller = await server.caller({ credits: 30 })
    await buy(caller, { idempotencyKey })
    const records = () => server.sql`
      select round(extract(epoch from expires_at - now()) / 3600)::int as hours from lintel.replays where account_id = ${caller.accountId}`
    await sweep(server.runtime.database, { auditDays: 90, limitsMs: {} })
    expect([...(await records())]).toEqual([{ hours: 24 }])
    await expire('replays', caller)
    await buy(caller, { idempotencyKey })
    expect((await stateOf(caller)).notes).toBe(2)
    await expire('replays', caller)
    await sweep(server.runtime.database, { auditDays: 90, limitsMs: {} })
    expect(await records()).toHaveLength(0)
  })
})

test('whatever runs at once, the ledger sums to the balance and never goes below zero', async () => {
  const operation = fc.record({
    kind: fc.constantFrom('grant', 'spend', 'buy', 'buy', 'fail'),
    amount: fc.integer({ min: 1, max: 6 }),
  })
  await fc.assert(
    fc.asyncProperty(fc.nat(12), fc.array(operation, { minLength: 4, maxLength: 12 }), async (credits, operations) => {
      const caller = await server.caller({ credits })
      const moved = await Promise.all(
        operations.map(async ({ kind, amount }) => {
          if (kind in server.credits) {
            const refused = (error) => expect(error.code).toBe('low_balance') && 0
            return server.credits[kind](caller.account, amount).then((entry) => entry.amount, refused)
          }
          const { code } = await buy(caller, {
            price: amount,
            maxCredits: 6,
            script: kind === 'fail' ? ['throw:x'] : [],
          })
          return code ? 0 : -amount
        }),
      )
      const entries = await server.credits.history(caller.account)
      const total = (amounts) => amounts.reduce((sum, amount) => sum + amount, 0)
      expect(await stateOf(caller)).toMatchObject({ balance: credits + total(moved), held: 0 })
      expect(total(entries.map((entry) => entry.amount))).toBe(credits + total(moved))
      expect(entries.filter((entry) => entry.balance < 0)).toEqual([])
    }),
    { seed: 20_251_125, numRuns: 20 },
  )
  expect((await server.credits.verify()).problems).toEqual([])
})
