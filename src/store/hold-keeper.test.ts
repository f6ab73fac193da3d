import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test, vi } from 'vitest'
import { gate, notesWith } from '../test-support/notes.js'
import { useServer } from '../test-support/server.js'
import { HoldKeeper } from './hold-keeper.js'
import { sweep } from './sweep.js'

const server = useServer(notesWith({ credits: { replayMs: 60_000, holdGraceMs: 1000 } }))
const buy = (caller, more) => caller.call('buy_note', { price: 3, maxCredits: 3, ...more })
const creditsOf = async (caller) => (await caller.call('get_credits')).output

test('a hold is short, whatever the timeout of its tool, and is renewed while its call lives', async () => {
  const caller = await server.caller({ credits: 3 })
  const { step, reached, open } = gate()
  const call = buy(caller, { before: [step] })
  await reached
  const leases = () =>
    server.sql`select expires_at, expires_at <= now() + interval '1s' as short from lintel.holds where account_id = ${caller.accountId}`
  const [first] = await leases()
  await sleep(1500)
  const [later] = await leases()
  expect([first.short, later.short, later.expires_at > first.expires_at]).toEqual([true, true, true])
  expect((await buy(caller)).code).toBe('low_balance')
  open()
  expect((await call).code).toBeUndefined()
})

test('a hold that nobody renews ends, and the retry runs and is charged once', async () => {
  const caller = await server.caller({ credits: 3 })
  const { step, reached, open } = gate()
  const retry = () => buy(caller, { idempotencyKey: 'once', before: [step] })
  const abandoned = retry()
  await reached
  // Under another request's name, no instance knows it.
  await server.sql`update lintel.holds set request_id = 'dead' where account_id = ${caller.accountId}`
  open()
  expect((await abandoned).code).toBe('unavailable')
  expect((await retry()).code).toBeUndefined()
  expect(await creditsOf(caller)).toEqual({ balance: 0, held: 0, usedToday: 3 })
})

test.for([
  ['commits if nobody needed its credits', () => {}, undefined],
  ['cannot commit once they were spent', (caller) => server.credits.spend(caller.account, 3), 'unavailable'],
])('a call whose renewals were held up %s', async ([, meanwhile, code], { onTestFinished }) => {
  const stalled = vi.spyOn(HoldKeeper.prototype, 'during').mockImplementation((_call, work) => work())
  onTestFinished(() => stalled.mockRestore())
  const caller = await server.caller({ credits: 3 })
  const { step, reached, open } = gate()
  const call = buy(caller, { before: [step] })
  await reached
  await expect.poll(async () => (await creditsOf(caller)).held, { timeout: 3000 }).toBe(0)
  await sweep(server.runtime.database, { auditDays: 90, limitsMs: {} })
  await meanwhile(caller)
  open()
  expect((await call).code).toBe(code)
  expect((await creditsOf(caller)).balance).toBe(0)
})
