import { describe, expect, test } from 'vitest'
import { calls, exhaust, SAYING_ALL } from '../../test-support/limited.js'
import { limit } from '../../test-support/notes-contract.js'
import { runOnNotes } from '../../test-support/notes-run.js'
import { inTimeWarp } from '../../test-support/time-warp.js'

const MINUTE = 60_000
const upgradeUrl = 'https://example.com/plans?from=mcp&x=1'
const period = (name, fields) => limit({ max: 12, window: undefined, period: name, ...fields })

/** Fails on any failure or warning. */
async function runOn(budget, { time = '10:20:30', only = 'limits.,isolation.rate', server, ...options } = {}) {
  const contract = { ...SAYING_ALL, plans: ['free', 'pro'], limits: { budget } }
  const enforced = { budget: { ...budget, ...server } }
  const outcome = await inTimeWarp(time, () => runOnNotes({ contract, enforced, args: ['--only', only], ...options }))
  expect(outcome.troubles).toEqual([])
  const noteOf = (id) => outcome.report.checks.find((check) => check.id === id).note
  return { ...outcome, noteOf, passed: outcome.idsOf('passed').map((id) => id.replace(':budget', '')) }
}

describe('a minute', () => {
  test.for([0, 17_000, -7.5 * MINUTE])('is proved on a server whose clock is %i ms ahead', async (skew) => {
    const { passed, noteOf } = await runOn(period('minute'), { skew })
    expect(passed).toEqual(expect.arrayContaining(['limits.not-too-loose', 'limits.countdown', 'limits.headers']))
    expect(noteOf('limits.boundary:budget')).toMatch(/^Exactly 12 passed in one window, and 12 more/)
  })

  test.for([6, 12, 14])('is not too loose if it turns at request %i of the run', async (count) => {
    let jump = 0
    const skew = ({ requests }) => {
      if (requests.length >= count) jump ||= MINUTE - (Date.now() % MINUTE)
      return jump
    }
    const { passed } = await runOn(period('minute'), { skew, only: 'limits.not-too,limits.countdown' })
    expect(passed).toEqual(['limits.not-too-tight', 'limits.not-too-loose', 'limits.countdown'])
  })
})

test.for(['fixed', 'anchored'])('a fixed window is proved where it is %s', async (algorithm) => {
  const budget = limit({ ...calls, max: 12, window: '1m', algorithm: 'fixed' })
  const { passed } = await runOn(budget, { server: { algorithm } })
  expect(passed).toEqual(
    expect.arrayContaining(['limits.boundary', 'limits.in-batch', 'isolation.rate-headers:get_note/noteId']),
  )
})

test.for([
  ['10:20:30', 0],
  ['10:59:59', 0],
  ['10:29:59', 30 * MINUTE],
  ['11:04:59', -5 * MINUTE],
])('an hour is proved from %s, on a server whose clock is %i ms ahead', async ([time, skew]) => {
  const { noteOf, passed } = await runOn(period('hour', { max: 60 }), { time, skew, target: exhaust, only: 'limits.' })
  expect(noteOf('limits.not-too-loose:budget')).toMatch(/^Refused after/)
  expect(passed).toEqual(expect.arrayContaining(['limits.retry-after', 'limits.refusal-words', 'limits.countdown']))
})

test.for([
  ['larger than its rate', { max: 10, burst: 25 }, 25],
  ['smaller than its rate', { max: 600, window: '1h', burst: 12 }, 12],
  ['by plan', { max: 10, burst: { free: 14 } }, 14],
])('a bucket is proved whose burst is %s', async ([, fields, burst]) => {
  const { report } = await runOn(
    limit({ counts: 'requests', algorithm: 'bucket', window: '1m', upgradeUrl, ...fields }),
  )
  const first = (check) => report.checks.find(({ id }) => id.startsWith(`limits.${check}`))
  expect(first('not-too-loose').note).toBe(`Refused after ${burst}.`)
  expect(['refill', 'refusal-words', 'countdown'].map((check) => first(check).status)).toEqual(Array(3).fill('passed'))
})

test.for([
  ['10:20:30', 10],
  ['10:20:50', 10],
  ['10:20:50', 30],
])('a bucket that is filled once in a window is not too fast, from %s with a burst of %i', async ([time, burst]) => {
  const budget = limit({ algorithm: 'bucket', max: 10, window: '1m', burst })
  const { passed } = await runOn(budget, { time, server: { algorithm: 'stepped' }, only: 'limits.refill' })
  expect(passed).toEqual(['limits.refill'])
})

test('a bucket that gains a call by a timer during the burst is not too loose', async () => {
  const budget = limit({ ...calls, algorithm: 'bucket', max: 1, window: '10s', burst: 12 })
  const skew = ({ requests }) => (requests.length >= 10 ? 10_000 : 0)
  const { noteOf } = await runOn(budget, { skew, server: { algorithm: 'stepped' }, only: 'limits.not-too-loose' })
  expect(noteOf('limits.not-too-loose:budget')).toBe('Refused after 12.')
})

test('a limit that is not enforced is passed, and slows no other check', async () => {
  const budget = period('month', { ...calls, max: { free: 3, pro: 50 }, enforce: false })
  const { noteOf, idsOf } = await runOn(budget, { target: exhaust, only: 'limits.,tools.examples:list' })
  expect(noteOf('limits.unenforced:budget/free')).toMatch(/which a max of 3 would not allow/)
  expect(idsOf('skipped').filter((id) => id.startsWith('tools.'))).toEqual([])
})

test('a quota that the run has used up leaves no later check incomplete', async () => {
  const contract = { http: { ...SAYING_ALL.http, requestId: 'Date' }, limits: { budget: period('day', calls) } }
  const args = ['--only', 'limits.not-too-loose,limits.headers,protocol.request-id']
  const { idsOf } = await inTimeWarp('10:20:30', () => runOnNotes({ contract, target: exhaust, args }))
  expect(idsOf('skipped')).toEqual([])
})

describe('a plan without access', () => {
  const closed = (fields) =>
    limit({ max: { free: 0, pro: 30 }, window: '1m', algorithm: 'sliding', upgradeUrl, ...fields })
  const only = 'limits.no-access,limits.not-too-loose,tools.examples:list_notes'

  test.for([calls, { counts: 'calls' }, { counts: 'messages' }])(
    'leaves the run to a plan that has it: %j',
    async (fields) => {
      const target = ({ keys }) => ({ keys: { primary: [...keys.primary, keys.other] } })
      const { passed } = await runOn(closed(fields), { target, only })
      expect(passed).toEqual(['limits.no-access/free', 'limits.not-too-loose/pro', 'tools.examples:list_notes'])
    },
  )

  test('makes a strict run incomplete if no primary key has another', async () => {
    const { exitCode, noteOf } = await runOn(closed(calls), { args: ['--strict', '--only', only] })
    expect([exitCode, noteOf('tools.examples:list_notes')]).toEqual([
      3,
      'Needs keys on a plan for which budget is not 0.',
    ])
  })
})

test("a plan whose number is out of reach is taken past a smaller plan's", async () => {
  const budget = period('day', { ...calls, max: { free: 9, pro: 100_000 } })
  const { noteOf } = await runOn(budget, { target: exhaust, only: 'limits.unlimited' })
  expect(noteOf('limits.unlimited:budget/pro')).toMatch(/which a max of 9 would not allow/)
})
