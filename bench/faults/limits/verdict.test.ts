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

/** A run at the very edge of every limit, with a kill, a crash, a long outage and a midnight. */
function soundRun() {
  return {
    rules: [
      rule('exports', 'running', 'export', 2, { kind: 'level' }),
      rule('looks', 'calls', 'look', 2, { kind: 'fixed', windowMs: 1000 }),
      rule('searches', 'calls', 'search', 1, { kind: 'bucket', windowMs: 1000, burst: 2 }),
      rule('daily', 'calls', 'tally', { tight: 2 }, { kind: 'calendar', period: 'day' }),
    ],
    terms: [{ plan: 'tight' }],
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

const observing =
  (...observations) =>
  (run) =>
    run.observations.push(...observations)
const running = (one) => (run) => run.runs.push(one)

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
      Object.assign(run, { departures: [], outages: [], observations: [], runs: [] }),
  },
  'no fixed window or period passed': {
    'one more in a window': observing(look(500, 2)),
    'one more in a day, after a crash': observing(tally(33_000, 2)),
    'one more after a clean stop': (run) => {
      run.observations = [look(30_100, 2), look(30_200, 1), look(30_600, 0)]
      run.outages[0].forgetsWindows = false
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
  expect(judge(run, JUDGES).map((violation) => violation.invariant)).toEqual([invariant])
})
