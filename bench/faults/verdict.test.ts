import { expect, test } from 'vitest'
import { idOf } from '../lib/seed.js'
import { JUDGES, judge, unexercised } from './verdict.js'

const seen = (sentAt, rest) => ({
  instance: 0,
  key: 0,
  tool: 'echo',
  workMs: 0,
  sentAt,
  endedAt: sentAt + 10,
  status: 200,
  outcome: 'ok',
  ...rest,
})
const unavailable = (sentAt, rest) => seen(sentAt, { status: 503, outcome: 'unavailable', retryAfter: '1', ...rest })
const unanswered = (sentAt, rest) => seen(sentAt, { status: null, outcome: 'no-answer', ...rest })
const note = (name, rest) => ({ id: `note-${name}`, tag: name, requestId: `request-${name}`, price: 3, ...rest })
const charge = (name, rest) => ({
  accountId: idOf('account', 0),
  keyId: idOf('key', 0),
  requestId: `request-${name}`,
  credits: 3,
  ...rest,
})

/** A run at the very edge of every limit, with a crash, a kill and a drain. */
function soundRun() {
  return {
    observations: [
      seen(0, { tag: 'a', noteId: 'note-a' }),
      seen(100, { tag: 'a', noteId: 'note-a' }),
      seen(200, { key: 1, tag: 'refused', outcome: 'low_balance' }),
      seen(300, { status: 429, outcome: 'rate_limited' }),
      seen(1000),
      unanswered(4995, { instance: 1, tag: 'b' }),
      seen(5995, { instance: 2, mustDrain: true }),
      unavailable(10_200, { endedAt: 13_200 }),
      seen(10_300, { status: null, outcome: 'hung-up' }),
      unavailable(17_000),
    ],
    outages: [{ from: 10_000, downAt: 10_100, restoringAt: 15_000, until: 15_500, forgetsWindows: true }],
    departures: [
      { instance: 1, signal: 'SIGKILL', at: 5000, goneAt: 5010, exitCode: null },
      { instance: 2, signal: 'SIGTERM', at: 6000, goneAt: 6500, exitCode: 0 },
    ],
    unrecovered: [],
    limits: [
      { name: 'key-messages', per: 'key', max: { tight: 2 }, windowMs: 1000 },
      { name: 'account-messages', per: 'account', max: { tight: 3 }, windowMs: 1000 },
    ],
    terms: [{ plan: 'tight', credits: 7, dailyCredits: 6 }],
    days: 1,
    books: {
      notes: [note('a'), note('b')],
      charges: [charge('a'), charge('b')],
      balances: [{ accountId: idOf('account', 0), lowest: 0, allowances: 2 }],
      holds: [],
      openTransactions: 0,
      problems: [],
    },
  }
}

const observing = (observation) => (run) => run.observations.push(observation)
const selling = (sold, paid) => (run) => {
  run.books.notes.push(sold)
  run.books.charges.push(paid)
}
const byOtherKey = { keyId: idOf('key', 1) }

const DOCTORED = {
  'no limit exceeded while the database is up': {
    'one more for a key': (run) => run.observations.push(seen(1500), seen(1900)),
    'one more for an account': observing(seen(500, { key: 2 })),
  },
  'an outage is a prompt 503 with Retry-After': {
    'no Retry-After': observing(unavailable(11_000, { retryAfter: undefined })),
    'a late 503': observing(unavailable(11_000, { endedAt: 14_001 })),
    'a call that waits the outage out': observing(seen(9990, { endedAt: 15_600 })),
    'a call served without the database': observing(seen(11_000)),
  },
  'instances recover without a restart': {
    'a 503 long after': observing(unavailable(18_501)),
    'a 503 before': observing(unavailable(8000)),
    'an instance that stays broken': (run) => run.unrecovered.push(1),
  },
  'nothing fails in another way': {
    'an internal error': observing(seen(8000, { outcome: 'internal' })),
    'silence from an instance that was left alone': observing(unanswered(4995)),
    'silence from an instance that is back': observing(unanswered(8000, { instance: 1 })),
  },
  'SIGTERM drains calls in flight': {
    'a call cut off': observing(unanswered(5995, { instance: 2, mustDrain: true })),
    'an unclean exit': (run) => Object.assign(run.departures[1], { exitCode: 1 }),
  },
  'no transaction is left open': { one: (run) => run.books.openTransactions++ },
  'no balance below zero': {
    'a negative balance': (run) => run.books.balances[0].lowest--,
    'more spent than granted': selling(note('c', { price: 4 }), charge('c', { ...byOtherKey, credits: 4 })),
  },
  'no daily limit passed': { 'one call more': selling(note('c'), charge('c')) },
  'every acknowledged result is present': {
    'a lost note': observing(seen(8000, { tag: 'lost', noteId: 'note-lost' })),
    "a replay of another call's result": observing(seen(8000, { tag: 'a', noteId: 'note-b' })),
  },
  'every result is made and charged once': {
    'a free ride': (run) => run.books.charges.pop(),
    'a double charge': (run) => run.books.charges.push(charge('a', byOtherKey)),
    'a retry that ran again': selling(note('c', { tag: 'a' }), charge('c', byOtherKey)),
  },
  'no charge without a result': { 'a note rolled back': (run) => run.books.notes.pop() },
  'a refusal leaves nothing': { 'a note': selling(note('refused'), charge('refused', byOtherKey)) },
  'no hold outlives its expiry': { one: (run) => run.books.holds.push({ requestId: 'request-c' }) },
  'credits verify agrees': { 'a problem': (run) => run.books.problems.push({ account: 'a', problem: 'wrong' }) },
}

test('a sound run passes', () => {
  expect(judge(soundRun(), JUDGES)).toEqual([])
})

test('every invariant has a way to fail', () => {
  expect(Object.keys(DOCTORED)).toEqual(Object.keys(JUDGES))
})

const cases = Object.entries(DOCTORED).flatMap(([invariant, ways]) =>
  Object.entries(ways).map(([way, doctor]) => [invariant, way, doctor]),
)

test.each(cases)('"%s" alone fails on %s', (invariant, _way, doctor) => {
  const run = soundRun()
  doctor(run)
  expect(judge(run, JUDGES).map((violation) => violation.invariant)).toEqual([invariant])
})

test('a window starts afresh after a crash, but not after a clean stop', () => {
  const run = soundRun()
  run.observations = [seen(0), seen(20), seen(600), seen(620)]
  run.outages = [{ from: 100, downAt: 200, restoringAt: 300, until: 400, forgetsWindows: true }]
  expect(judge(run, JUDGES)).toEqual([])
  run.outages[0].forgetsWindows = false
  expect(judge(run, JUDGES)).toHaveLength(2)
})

test('a run that never met an outcome does not count', () => {
  expect(unexercised(soundRun().observations, ['ok', 'daily_limit'])).toMatchObject([
    { detail: 'no call ended as daily_limit' },
  ])
})
