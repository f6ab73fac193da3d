import { randomUUID } from 'node:crypto'
import fc from 'fast-check'
import { beforeAll, expect, test } from 'vitest'
import { resolveLimit } from '../../compiler/limits/resolve.js'
import { COUNTED, HOLDERS, PERIODS } from '../../definition/limits.js'
import { createAdmitter } from '../../store/admit.js'
import { proofOfNoToken } from '../../store/identify.js'
import { SeatKeeper } from '../../store/seat-keeper.js'
import { LimitsModel } from '../../test-support/limits-model.js'
import { useNotesServer } from '../../test-support/notes.js'
import { Budgets } from '../limits/budgets.js'
import { AdmissionPlan } from './plan.js'

const server = useNotesServer()

// The database's clock is replaced, so that months pass in no time.
beforeAll(() =>
  server.sql.unsafe(`
    create table clock as select 0::bigint as now;
    create or replace function lintel.clock() returns bigint language sql volatile return (select now from public.clock)`),
)

const PLANS = ['free', 'pro']
const TOOLS = ['a', 'b']
const NAMES = ['first', 'second', 'third']
/** These are held where a token is looked up, a hold is taken and a key is made, and are tested beside that code. */
const HELD_ELSEWHERE = ['key-exchanges', 'credits', 'keys']
const COUNTS = COUNTED.filter((counts) => !HELD_ELSEWHERE.includes(counts))
const METERS = {
  sliding: { window: '20s' },
  fixed: { window: '7s', algorithm: 'fixed' },
  bucket: { window: '7s', algorithm: 'bucket' },
  burst: { window: '11s', algorithm: 'bucket', burst: 6 },
  ...Object.fromEntries(PERIODS.map((period) => [period, { period }])),
}

const amount = fc.integer({ min: 1, max: 5 })
const anyLimit = fc
  .record({
    counts: fc.constantFrom(...COUNTS),
    meter: fc.constantFrom(...Object.keys(METERS)),
    per: fc.constantFrom(...HOLDERS),
    amount,
    pro: fc.oneof(amount, fc.constantFrom(undefined, undefined, 0, 'unlimited')),
    tools: fc.subarray(TOOLS, { minLength: 1 }),
    refusal: fc.constantFrom('http', 'tool-error'),
    enforce: fc.constantFrom(true, true, true, false),
  })
  .map(({ counts, meter, per, amount, pro, tools, ...manner }) => ({
    counts,
    per,
    max: pro === undefined || per === 'ip' ? amount : { default: amount, pro },
    kindName: counts === 'running' ? counts : meter,
    ...(counts !== 'running' && METERS[meter]),
    ...((counts === 'calls' || counts === 'running') && { tools }),
    ...manner,
  }))

const CALLERS = [
  { key: 'k1', user: 'ann', account: 0, address: 'x' },
  { key: 'k2', user: 'ann', account: 0, address: 'y' },
  { key: 'k3', user: null, account: 0, address: 'x' },
  { key: 'k4', user: 'ann', account: 1, address: 'x' },
]
const anyTerms = fc.record({
  plan: fc.constantFrom(...PLANS),
  ownLimits: fc.dictionary(fc.constantFrom(...NAMES), fc.constantFrom(0, 2, 7, null), { maxKeys: 1 }),
})
const anyRequest = fc.record({
  caller: fc.constantFrom(...CALLERS),
  tools: fc.array(fc.constantFrom(...TOOLS, null), { minLength: 1, maxLength: 3 }),
  /** Or else its instance dies. */
  ends: fc.boolean(),
})
const anyTrip = fc.record({
  pause: fc.oneof({ weight: 6, arbitrary: fc.nat(4) }, fc.nat(25), fc.constantFrom(60, 3600, 86_400)),
  change: fc.option(anyTerms, { freq: 2 }),
  requests: fc.array(anyRequest, { minLength: 1, maxLength: 5 }),
})

const CODES = { closed: ['not_in_plan'], oversized: ['batch_over_limit'] }

function expectOutcome(refusal, expected, limits, seen) {
  if (expected === 'ok') return expect(refusal?.code).toBeUndefined()
  expect(Object.keys(expected.limits)).toContain(refusal?.details.limit)
  const { kindName, counts, per } = limits.find(({ name }) => name === refusal.details.limit)
  seen.add(expected.reason)
  if (expected.reason !== 'full') return expect(CODES[expected.reason]).toContain(refusal.code)

  for (const word of [kindName, counts, per]) seen.add(word)
  if (counts === 'running') return expect(refusal).toMatchObject({ code: 'too_many_running', retryAfter: 2 })
  expect(refusal.code).toBe(['hour', 'day', 'month'].includes(kindName) ? 'quota_exceeded' : 'rate_limited')
  const timed = limits.filter((limit) => limit.name in expected.limits && limit.counts !== 'running')
  expect(refusal.retryAfter).toBe(Math.max(...timed.map(({ name }) => expected.limits[name]())))
}

async function play(written, trips, seen) {
  const { database } = server.runtime
  const limits = written.map((limit, index) => ({ ...limit, name: NAMES[index] }))
  const spec = { plans: PLANS, tools: Object.fromEntries(TOOLS.map((name) => [name, { kind: 'reading' }])) }
  const budgets = new Budgets(limits.map((limit) => resolveLimit(limit.name, limit, spec)))
  const rules = { budgets, rateLimitHeaders: true }
  const [model, admitter, keeper] = [new LimitsModel(limits), createAdmitter(database, null), new SeatKeeper(database)]
  const run = randomUUID()
  const termsOfAccounts = [0, 1].map(() => ({ plan: 'free', ownLimits: {} }))
  // Every period soon ends.
  let now = Date.UTC(2032, 2, 1) / 1000 - 15

  function planOf({ key, user, account, address, plan, ownLimits }, called) {
    const identity = { keyId: run + key, user, scopes: [], ownLimits, account: { id: run + account, plan } }
    const errandOf = (name) => name && { name, needs: [], budgets: budgets.ofCallsTo(name) }
    const messages = called.map((name) => ({ errand: errandOf(name) }))
    return { messages, plan: new AdmissionPlan(rules, { messages }, identity, run + address) }
  }

  for (const { pause, change, requests } of trips) {
    now += pause
    termsOfAccounts[0] = change ?? termsOfAccounts[0]
    await server.sql`update clock set now = ${now * 1_000_000}`
    const asked = requests.map(({ caller: who, tools: called, ends }) => {
      const caller = { ...who, ...termsOfAccounts[who.account] }
      const expected = model.admit(now, caller, called)
      return { ...planOf(caller, called), expected, remaining: model.remaining(now, caller), ends }
    })
    const claims = asked.map(({ plan: { groups, gauges } }) => ({ proof: proofOfNoToken(), groups, gauges }))
    const verdicts = await Promise.all(claims.map((claim) => admitter.submit('', claim)))

    const decisions = asked.map(({ plan, messages, expected, remaining }, index) => {
      const decision = plan.decide(verdicts[index])
      expect(decision.refusal !== undefined).toBe(expected.isHttp ?? false)
      for (const [place, message] of messages.entries()) {
        expectOutcome(
          decision.refusal ?? decision.refusedMessages?.get(message),
          expected.outcomes[place],
          limits,
          seen,
        )
      }
      expect((decision.overLimits ?? []).map(({ limit }) => limit).sort()).toEqual(expected.over.sort())
      expect(decision.seats ?? []).toHaveLength(expected.seats.size)
      const told = [...(decision.headers?.ratelimit ?? '').matchAll(/"(\w+)";r=(\d+)/g)]
      expect(remaining).toMatchObject(Object.fromEntries(told.map(([, name, left]) => [name, Number(left)])))
      if (expected.over.length > 0) seen.add('over')
      if (told.length > 0) seen.add('headers')
      return decision
    })
    for (const [index, { expected, ends }] of asked.entries()) {
      if (!ends) continue
      for (const use of expected.seats.values()) use.ended = true
      await Promise.all((decisions[index].seats ?? []).map(({ seat }) => keeper.release(seat)))
    }
  }
}

test('admission, its waits and its headers follow the model for every kind of limit, in any company', async () => {
  const seen = new Set()
  const limits = fc.array(anyLimit, { minLength: 1, maxLength: NAMES.length })
  const trips = fc.array(anyTrip, { minLength: 6, maxLength: 10 })
  await fc.assert(
    fc.asyncProperty(limits, trips, (...scenario) => play(...scenario, seen)),
    { seed: 20_261_231, numRuns: 80, endOnFailure: true },
  )
  const everything = [...COUNTS, ...HOLDERS, ...Object.keys(METERS), 'closed', 'oversized', 'full', 'over', 'headers']
  expect([...seen].sort()).toEqual(everything.sort())
})
