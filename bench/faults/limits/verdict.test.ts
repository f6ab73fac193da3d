import { expect, test } from 'vitest'
import { judge } from '../verdict.js'
import { FREEING_JUDGES } from './running-judges.js'
import { LIMIT_JUDGES } from './verdict.js'

const JUDGES = { ...LIMIT_JUDGES, ...FREEING_JUDGES }
const DAY_MS = 86_400_000
/** On the harness's clock. */
const MIDNIGHT = 100_000
const OFFSET_MS = DAY_MS - MIDNIGHT

const seen = (tool, sentAt, rest) => ({
  instance: 0,
  key: 0,
  tool,
  sentAt,
  endedAt: sentAt + 10,
  outcome: 'ok',
  ...rest,
})
const look = (sentAt, looks, rest) => seen('look', sentAt, { remaining: { looks }, ...rest })
const search = (sentAt, searches, rest) => seen('search', sentAt, { remaining: { searches }, ...rest })
const tally = (sentAt, daily, rest) => seen('tally', sentAt, { remaining: { daily }, ...rest })
const by = (limit) => ({ outcome: 'rate_limited', limit })
const ran = (startedAt, endedAt, rest) => ({ account: 0, startedAt, endedAt, wasKilled: false, ...rest })
const outage = (from, until, forgetsWindows) => ({
  from,
  downAt: from + 10,
  restoringAt: until - 10,
  until,
  forgetsWindows,
})
const rule = (name, counts, tool, max, meter) => ({ name, counts, tools: [tool], max, meter })
const ask = (sentAt, asks, rest) => seen('ask', sentAt, { key: 4, quotas: { asks }, ...rest })
const entry = (kind, time, amount, balance, rest) => ({
  account: 0,
  kind,
  at: OFFSET_MS + time,
  amount,
  balance,
  ...rest,
})
const charged = (time, credits, balance, requestId) =>
  entry('call', time, -credits, balance, { tool: 'render', requestId })
const rendered = (tag, credits, rest) =>
  seen('render', 0, { tag, maxCredits: 4, credits, requestId: tag, charge: { credits, requestId: tag }, ...rest })
const used = (day, calls, credits, tool = 'render') => ({ account: 'account-0', tool, day, calls, credits })

/** A run at the very edge of every limit, with a kill, a crash, a long outage and a midnight. */
function soundRun() {
  return {
    rules: [
      rule('exports', 'running', 'export', 2, { kind: 'level' }),
      rule('looks', 'calls', 'look', 2, { kind: 'fixed', windowMs: 1000 }),
      rule('searches', 'calls', 'search', 1, { kind: 'bucket', windowMs: 1000, burst: 2 }),
      rule('daily', 'calls', 'tally', { tight: 2 }, { kind: 'calendar', period: 'day' }),
      rule('pace', 'credits', 'render', 4, { kind: 'sliding', windowMs: 1000 }),
      rule('spending', 'credits', 'render', { tight: 10 }, { kind: 'calendar', period: 'day' }),
    ],
    terms: [{ plan: 'tight', credits: 5 }],
    allowance: { tight: 8 },
    changes: [
      { account: 1, limit: 'asks', max: 0, from: 1000, doneAt: 1500 },
      { account: 1, limit: 'asks', max: 50, from: 3000, doneAt: 3500 },
    ],
    ledger: [
      entry('grant', 0, 5, 5),
      entry('allowance', 100, 8, 13),
      charged(200, 2, 11, 'a'),
      charged(30_200, 4, 7, 'b'),
      charged(30_600, 4, 3, 'unanswered'),
      entry('allowance', MIDNIGHT + 100, 8, 11),
      charged(MIDNIGHT + 200, 1, 10, 'c'),
      entry('expiry', MIDNIGHT + DAY_MS, -7, 3),
      entry('allowance', MIDNIGHT + DAY_MS, 8, 11),
    ],
    usage: [used('1970-01-01', 3, 10), used('1970-01-02', 1, 1), used('1970-01-01', 9, 0, 'look')],
    books: { notes: ['a', 'b', 'unanswered', 'c'].map((tag) => ({ tag, requestId: tag })) },
    clock: [{ at: 0, offsetMs: OFFSET_MS }],
    departures: [{ instance: 1, signal: 'SIGKILL', at: 5000, goneAt: 5010 }],
    outages: [outage(30_300, 30_500, true), outage(40_000, 48_000, false)],
    observations: [
      ...[look(100, 1), look(900, 0), look(950, 0, by('looks')), look(995, 1), look(1100, 0)],
      ...[look(3100, undefined, { outcome: 'hung-up' }), look(3200, 0)],
      ...[look(30_100, 1), look(30_200, 0), look(30_600, 1), look(30_700, 0)],
      ...[search(100, 1), search(120, 0), search(500, 0, by('searches')), search(1100, 0)],
      ...[search(30_100, 1), search(30_200, 0), search(30_600, 1)],
      ...[tally(100, 1), tally(31_000, 0), tally(32_000, 0, by('daily')), tally(MIDNIGHT + 10, 1)],
      ...[ask(1400, 9), ask(1500, 0, { outcome: 'not_in_plan' }), ask(3400, 50), ask(3500, 50)],
      ...[ask(3600, undefined, { outcome: 'unavailable' })],
      ...[rendered('a', 2), rendered('a', 2, { requestId: 'replay' }), rendered('b', 4), rendered('c', 1)],
      ...[seen('render', 0, { tag: 'unanswered', maxCredits: 4, outcome: 'no-answer' })],
    ],
    runs: [
      ...[ran(0, 1000), ran(500, 1500), ran(1000, 2000)],
      ...[ran(4000, 5000, { wasKilled: true }), ran(20_000, 20_100)],
      ...[ran(30_000, 32_000), ran(30_000, 32_000)],
      ...[ran(39_000, 60_000), ran(39_000, 60_000), ran(48_100, 48_200)],
    ],
    seats: [{ id: 'orphan', expiresAt: OFFSET_MS + 58_000 }],
  }
}

const NO_MONEY = { ledger: [], usage: [] }
const observing =
  (...observations) =>
  (run) =>
    run.observations.push(...observations)
const running = (one) => (run) => run.runs.push(one)
const changing = (find, change) => (run) => Object.assign(find(run), change)
const answerTo = (tag) => (run) => run.observations.find((call) => call.tag === tag)

const DOCTORED = {
  'no more running than the limit': {
    'a third': running(ran(600, 700)),
    'a third just after a crash': running(ran(30_600, 30_700)),
    'a third once the leases are renewed after a long outage': running(ran(54_000, 54_100)),
    'a third beside one that never ends': running(ran(29_000, Number.POSITIVE_INFINITY)),
  },
  'no place leaks': {
    'a place that is still renewed': (run) => Object.assign(run.seats[0], { expiresAt: OFFSET_MS + 62_000 }),
    'a place that no fault explains': (run) =>
      Object.assign(run, { departures: [], outages: [], observations: [], runs: [], ...NO_MONEY }),
  },
  'no fixed window or period passed': {
    'one more in a window': observing(look(500, 2)),
    'one more in a day, after a crash': observing(tally(33_000, 2)),
    'one more after a clean stop': (run) => {
      run.observations = [look(30_100, 2), look(30_200, 1), look(30_600, 0)]
      run.outages[0].forgetsWindows = false
      Object.assign(run, NO_MONEY)
    },
  },
  'no bucket overdrawn': {
    'a larger burst': observing(search(140, 0)),
    'a faster refill': observing(search(2000, 0)),
    'a bucket that filled past its burst': observing(search(9000, 1), search(9020, 0), search(9040, 0)),
  },
  'only admitted calls use a limit': {
    'a refusal that was counted': observing(look(2100, 2, by('other')), look(2200, 0)),
    'a refusal with room left': observing(look(2100, undefined, by('looks'))),
    "yesterday's use": observing(tally(MIDNIGHT + 100, 0, by('daily'))),
    'a bucket that did not refill': observing(search(2200, 0, by('searches'))),
  },
  'RateLimit never repeats within a window': {
    'the same r twice': observing(look(2100, 1), look(2200, 1)),
    'no r': observing(look(2100, undefined)),
  },
  'limits set holds from the next request': {
    'a call let through': observing(ask(1500, 0)),
    'a call still refused': observing(ask(3500, 50, { outcome: 'not_in_plan' })),
    'the old number in the header': observing(ask(3500, 9)),
  },
  'no limit on credits passed': {
    'one more in a day, over a crash': (run) => run.rules[5].max.tight--,
    'more in a sliding window': changing((run) => run.ledger[2], { at: OFFSET_MS + 29_300 }),
  },
  'a call is charged what it is told, within maxCredits': {
    'another number in the result': changing(answerTo('b'), { credits: 3 }),
    'another number in _meta': changing(answerTo('b'), { charge: { credits: 3, requestId: 'b' } }),
    'another number in both': changing(answerTo('b'), rendered('b', 3)),
    'more than maxCredits, with no answer': changing(answerTo('unanswered'), { maxCredits: 3 }),
  },
  'a request id finds its ledger entry': {
    'no header': changing(answerTo('b'), { requestId: undefined }),
    'another id, with no earlier attempt': changing(answerTo('b'), { requestId: 'other' }),
    "another account's entry": changing(answerTo('b'), { key: 8 }),
    'a replay that has an entry of its own': observing(rendered('a', 2, { requestId: 'b' })),
  },
  'one allowance for each period': {
    'a second': (run) => run.ledger.push(...run.ledger.slice(-2)),
    "another plan's amount": changing((run) => run.ledger.at(-1), { amount: 9, balance: 12 }),
    'none on a day with charges': (run) => run.ledger.splice(5, 4, run.ledger[6]),
  },
  'an allowance never rolls over': {
    'a rest that is kept': changing((run) => run.ledger.at(-1), { balance: 18 }),
    'bought credits that are spent first': changing((run) => run.ledger.at(-1), { balance: 10 }),
  },
  'usage equals the ledger': {
    'a replay that is counted': (run) => run.usage[0].calls++,
    'a credit too few': (run) => run.usage[0].credits--,
    'a missing day': (run) => run.usage.shift(),
    'a row twice': (run) => run.usage.push(run.usage[0]),
  },
  "a dead instance's place is freed within 15 s": {
    'a late place': (run) => run.runs[4].startedAt++,
    'a place that is never freed': (run) => run.runs.splice(4),
  },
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
  expect(new Set(judge(run, JUDGES).map((violation) => violation.invariant))).toEqual(new Set([invariant]))
})
