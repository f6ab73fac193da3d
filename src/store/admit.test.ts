import { randomUUID } from 'node:crypto'
import fc from 'fast-check'
import { beforeAll, expect, test, vi } from 'vitest'
import { useNotesServer } from '../test-support/notes.js'
import { createAdmitter } from './admit.js'
import { createIdentifier } from './identify.js'
import { sweep } from './sweep.js'
import { hashToken } from './tokens.js'

const MINUTE = 60_000
const DAY = 24 * 60 * MINUTE

const server = useNotesServer()
let submit = null
let proof = null

// The database's clock is replaced, so that hours pass in no time.
beforeAll(async () => {
  await server.sql.unsafe(`
    create table clock as select 0::bigint as now;
    create or replace function lintel.clock() returns bigint language sql volatile return (select now from public.clock)`)
  const { token } = await server.caller()
  const admitter = createAdmitter(server.runtime.database, null)
  const { found } = await createIdentifier(server.runtime.database, null).submit('', { tokenHash: hashToken(token) })
  proof = found.proof
  submit = (...charges) => admitter.submit('', { proof, groups: [charges] })
})

const setClock = (ms) => server.sql`update clock set now = ${ms * 1000}`
const bucket = (windowMs, period = null) => ({ id: randomUUID(), owner: 'owner', windowMs, period })
const charge = (into, max, amount = 1) => ({ bucket: into, max, need: amount, take: amount })

test('no span of one window holds more than max, and a wait is enough and under a second too long', async () => {
  const step = fc.record({
    pause: fc.oneof(fc.nat(20), fc.nat(400), fc.nat(1200)),
    amounts: fc.array(fc.integer({ min: 1, max: 4 }), { minLength: 1, maxLength: 4 }),
    obeys: fc.boolean(),
  })
  const scenario = [
    fc.constantFrom(1000, 60_000, 3_600_000),
    fc.integer({ min: 4, max: 12 }),
    fc.array(step, { minLength: 10, maxLength: 25 }),
  ]
  let refusals = 0
  await fc.assert(
    fc.asyncProperty(...scenario, async (windowMs, max, steps) => {
      const into = bucket(windowMs)
      const admitted = []
      const usedAt = (time) =>
        admitted.filter(({ at }) => at > time - windowMs).reduce((sum, { amount }) => sum + amount, 0)
      let now = Date.UTC(2030, 0, 1)

      for (const { pause, amounts, obeys } of steps) {
        now += (pause * windowMs) / 1000
        await setClock(now)
        const verdicts = await Promise.all(amounts.map((amount) => submit(charge(into, max, amount))))
        for (const [index, { refused }] of verdicts.entries())
          if (refused.length === 0) admitted.push({ at: now, amount: amounts[index] })
        expect(usedAt(now)).toBeLessThanOrEqual(max)

        const [refusal] = verdicts.flatMap((verdict) => verdict.refused)
        if (!refusal) continue
        refusals++
        const amount = refusal.charge.need
        expect(usedAt(now + refusal.waitMs - Math.min(1000, windowMs / 60)) + amount).toBeGreaterThan(max)
        if (!obeys) continue
        now += refusal.waitMs
        await setClock(now)
        expect((await submit(charge(into, max, amount))).refused).toEqual([])
        admitted.push({ at: now, amount })
        expect(usedAt(now)).toBeLessThanOrEqual(max)
      }
    }),
    { seed: 20_260_728, numRuns: 25 },
  )
  expect(refusals).toBeGreaterThan(50)
})

test("a window's row stays small however much it admits", async () => {
  const into = bucket(60_000)
  for (let tick = 0; tick < 300; tick++) {
    await setClock(Date.UTC(2031, 0, 1) + tick * 300)
    await submit(charge(into, 1e9, 1000))
  }
  const [{ slots }] = await server.sql`select cardinality(moments) as slots from lintel.uses where id = ${into.id}`
  expect(slots).toBeLessThanOrEqual(62)
})

test('a long window stays small, and never holds more than max', async () => {
  const into = bucket(DAY)
  const admitted = []
  for (let now = Date.UTC(2031, 5, 1); now < Date.UTC(2031, 5, 3); now += 5 * MINUTE) {
    await setClock(now)
    if ((await submit(charge(into, 250))).refused.length === 0) admitted.push(now)
    expect(admitted.filter((at) => at > now - DAY).length).toBeLessThanOrEqual(250)
  }
  expect(admitted.length).toBeGreaterThan(490)
  const [{ slots }] = await server.sql`select cardinality(moments) as slots from lintel.uses where id = ${into.id}`
  expect(slots).toBeLessThanOrEqual(122)
})

test.each([
  [[MINUTE], [DAY], DAY - 20_000],
  [[DAY], [MINUTE], 40_000],
  [[DAY], [2 * DAY], 2 * DAY - 20_000],
  [[MINUTE], [null, 'day'], DAY / 2 - 20_000],
  [[null, 'day'], [MINUTE], 40_000],
  [[null, 'day'], [null, 'month'], 30.5 * DAY - 20_000],
  [[null, 'month'], [null, 'day'], DAY / 2 - 20_000],
])('use under %j still counts under %j', async (from, to, waitMs) => {
  const old = bucket(...from)
  await setClock(Date.UTC(2033, 0, 1, 12))
  await submit(charge(old, 3, 2))
  await setClock(Date.UTC(2033, 0, 1, 12) + 20_000)
  const changed = { ...bucket(...to), id: old.id }
  expect((await submit(charge(changed, 3))).refused).toEqual([])
  expect((await submit(charge(changed, 3))).refused).toMatchObject([{ waitMs }])
  expect((await submit(charge(old, 3))).refused).toHaveLength(1)
})

test('use outside the new length does not count, and the sweep keeps what is within it', async () => {
  const [shortened, lengthened, dropped] = [
    bucket(null, 'month'),
    { ...bucket(MINUTE), id: 'ann longer' },
    bucket(MINUTE),
  ]
  await setClock(Date.UTC(2034, 0, 1, 23))
  for (const into of [shortened, lengthened, dropped]) await submit(charge(into, 1))
  await setClock(Date.UTC(2034, 0, 2, 1))
  await sweep(server.runtime.database, { auditDays: 90, limitsMs: { longer: DAY } })
  expect(await server.sql`select from lintel.uses where id = ${dropped.id}`).toHaveLength(0)
  expect((await submit(charge({ ...lengthened, windowMs: DAY }, 1))).refused).toHaveLength(1)
  expect((await submit(charge(shortened, 1))).refused).toHaveLength(1)
  expect((await submit(charge({ ...shortened, period: 'day' }, 1))).refused).toEqual([])
})

test.each([
  ['day', '2032-02-28T23:59:59.500Z', '2032-02-29T00:00:00.000Z'],
  ['month', '2032-02-01T00:00:00.000Z', '2032-03-01T00:00:00.000Z'],
  ['month', '2032-12-31T23:59:59.999Z', '2033-01-01T00:00:00.000Z'],
])('a %s quota used at %s resets at %s', async (period, usedAt, resetsAt) => {
  const into = bucket(null, period)
  await setClock(Date.parse(usedAt))
  expect((await submit(charge(into, 2, 2))).refused).toEqual([])
  await setClock(Date.parse(resetsAt) - 1)
  expect((await submit(charge(into, 2))).refused).toMatchObject([{ waitMs: 1, freeAt: new Date(resetsAt) }])
  await setClock(Date.parse(resetsAt))
  expect((await submit(charge(into, 2, 2))).refused).toEqual([])
})

test('requests that arrive together share one round trip', async () => {
  const trips = vi.spyOn(server.runtime.database, 'guard')
  const into = bucket(60_000)
  const verdicts = await Promise.all(Array.from({ length: 100 }, () => submit(charge(into, 70))))
  expect(verdicts.filter(({ refused }) => refused.length === 0)).toHaveLength(70)
  expect(trips.mock.calls.filter(([query]) => query.text.includes('.admit('))).toHaveLength(1)
})

test('a trip grants what its claims would get one after another, whether or not all of them fit', async () => {
  const demand = fc.record({
    into: fc.nat(3),
    max: fc.integer({ min: 3, max: 14 }),
    need: fc.nat(3),
    takes: fc.boolean(),
  })
  const group = fc.uniqueArray(demand, { selector: ({ into }) => into, maxLength: 3 })
  const trip = fc.array(fc.array(group, { minLength: 1, maxLength: 2 }), { minLength: 1, maxLength: 3 })
  await setClock(Date.UTC(2035, 0, 1))
  await fc.assert(
    fc.asyncProperty(fc.array(trip, { minLength: 5, maxLength: 8 }), async (trips) => {
      const buckets = [bucket(MINUTE), bucket(MINUTE), bucket(DAY), bucket(null, 'day')]
      const used = new Map(buckets.map((into) => [into, 0]))
      const chargeOf = ({ into, max, need, takes }) => ({ bucket: buckets[into], max, need, take: takes ? need : 0 })
      function refusedOf(groups) {
        const refused = []
        for (const charges of groups) {
          const over = charges.filter((it) => used.get(it.bucket) + it.need > it.max)
          if (over.length === 0) for (const it of charges) used.set(it.bucket, used.get(it.bucket) + it.take)
          else if (charges === groups[0]) return over
          refused.push(...over)
        }
        return refused
      }

      for (const demands of trips) {
        const claims = demands.map((groups) => groups.map((charges) => charges.map(chargeOf)))
        // A new admitter has met no refusal, so it tries to grant everything.
        const admitter = createAdmitter(server.runtime.database, null)
        const verdicts = await Promise.all(claims.map((groups) => admitter.submit('', { proof, groups })))
        expect(verdicts.map(({ refused }) => refused.map((it) => it.charge))).toEqual(claims.map(refusedOf))
      }
      const stored = await server.sql`
        select coalesce(totals[cardinality(totals)], 0)::integer as total
        from unnest(${buckets.map(({ id }) => id)}::text[]) with ordinality asked (id) left join lintel.uses using (id)
        order by ordinality`
      expect(stored.map(({ total }) => total)).toEqual([...used.values()])
    }),
    { seed: 20_261_230, numRuns: 40 },
  )
})

test('a token is known for all of `remember` after each request, and its row is seldom written', async () => {
  const { database } = server.runtime
  const rememberMs = 60 * MINUTE
  const identifier = createIdentifier(database, { max: 1, windowMs: DAY, rememberMs })
  const admitter = createAdmitter(database, rememberMs)
  const start = Date.UTC(2036, 0, 1)
  for (const kind of ['key', 'grant']) {
    const { token, keyId } = await server.caller()
    await server.sql`update lintel.keys set kind = ${kind} where id = ${keyId}`
    const lookUp = () => identifier.submit('', { tokenHash: hashToken(token), address: kind })
    await setClock(start)
    const { found } = await lookUp()
    const expiries = new Set()
    for (let now = start; now <= start + 3 * MINUTE; now += 10_000) {
      await setClock(now)
      await admitter.submit('', { proof: found.proof, groups: [] })
      const [{ expiry }, ...others] = await server.sql`select expiry from lintel.known_tokens where address = ${kind}`
      expect([expiry / 1000 >= now + rememberMs, others]).toEqual([true, []])
      expiries.add(expiry)
    }
    expect(expiries.size).toBe(3)
    await setClock(start + 3 * MINUTE + rememberMs - 1)
    expect((await lookUp()).outcome).toBe('live')
    await setClock(start + 4 * MINUTE + 2 * rememberMs)
    expect((await lookUp()).outcome).toBe('over-budget')
  }
})

test('a trip reads only its own windows, though its plans were made for an empty table', async () => {
  const { gate } = server.runtime.database
  const buckets = [bucket(MINUTE), bucket(DAY)]
  await setClock(Date.UTC(2037, 0, 1))
  const rowsRead = await gate.begin(async (sql) => {
    const admitter = createAdmitter({ ...server.runtime.database, gate: sql }, null)
    async function grantThenRefuse(max) {
      const claim = { proof, groups: [buckets.map((into) => charge(into, max))] }
      for (const refusals of [0, 2]) expect((await admitter.submit('', claim)).refused).toHaveLength(refusals)
    }
    async function readSoFar() {
      const [{ rows }] = await sql`
        select sum(seq_tup_read + idx_tup_fetch)::integer as rows from pg_stat_xact_user_tables where relname like '%_uses'`
      return rows
    }
    await sql.unsafe('truncate lintel.uses; analyze lintel.uses; discard plans')
    await grantThenRefuse(1)
    await sql`
      insert into lintel.uses (id, lasting, moments, totals)
      select n, n % 2 = 0, '{0}', '{0}' from generate_series(1, 2000) n`
    const before = await readSoFar()
    await grantThenRefuse(2)
    return (await readSoFar()) - before
  })
  expect(rowsRead).toBeGreaterThan(0)
  expect(rowsRead).toBeLessThan(20)
})
