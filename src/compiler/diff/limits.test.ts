import { expect, test } from 'vitest'
import { compileDefinition } from '../compile.js'
import { compilePriced } from '../test-support/priced.js'
import { fixture } from '../test-support/project.js'
import { compareContracts } from './compare.js'

const { limits: _limits, credits: withAmounts, ...priced } = compileDefinition(fixture('priced')).documents.contract
const base = {
  ...priced,
  http: { ...priced.http, rateLimitHeaders: undefined },
  credits: { ...withAmounts, allowance: undefined, dailyDefault: undefined },
}
const changes = (before, after) => compareContracts({ ...base, ...before }, { ...base, ...after })
const breaks = (before, after) =>
  [changes(before, after), changes(after, before)].map((all) => all.some(({ breaking }) => breaking))

const entry = (more) => ({ counts: 'calls', per: 'account', max: 60, ...more })
const limit = (more) => ({ limits: { one: entry(more) } })
const minute = (more) => limit({ window: '60s', ...more })
const bucket = (more) => minute({ algorithm: 'bucket', ...more })
const both = (first, second) => ({ limits: { one: entry(first), two: entry(second) } })
const credits = (more) => ({ credits: { ...base.credits, ...more } })
const allowance = (amount, period = 'month') => credits({ allowance: { amount, period } })
const paid = (how) => ({ tools: { ...base.tools, report: { ...base.tools.report, paid: how } } })

test.each([
  ['no access on a plan', minute({}), minute({ max: { free: 0, pro: 60 } })],
  ['no access where a bucket had bursts', bucket({ burst: 1 }), bucket({ max: 0, burst: 1 })],
  ['an unlimited plan given a number', minute({ max: { free: 60 } }), minute({})],
  ['a slower bucket', bucket({ burst: 20 }), bucket({ max: 59, burst: 20 })],
  ['a smaller burst', bucket({ burst: 20 }), bucket({ burst: 19 })],
  ['a smaller burst on one plan', bucket({ burst: 20 }), bucket({ burst: { free: 19, pro: 20 } })],
  ['a burst below the max that it was', bucket({}), bucket({ burst: 59 })],
  ['a bucket become a sliding window', bucket({}), minute({})],
  ['a fixed window become sliding', minute({ algorithm: 'fixed' }), minute({})],
  ['a calendar minute become sliding', limit({ period: 'minute' }), minute({})],
  ['a minute become an hour', limit({ period: 'minute' }), limit({ period: 'hour' })],
  ['fewer running calls', limit({ counts: 'running', max: 3 }), limit({ counts: 'running', max: 2 })],
  ['fewer keys', limit({ counts: 'keys', max: 5 }), limit({ counts: 'keys', max: 4 })],
  ['a first limit on keys', {}, limit({ counts: 'keys' })],
  ['less to spend', minute({ counts: 'credits' }), minute({ counts: 'credits', max: 59 })],
  ['spending on more tools', minute({ counts: 'credits', tools: ['report'] }), minute({ counts: 'credits' })],
  ['a limit now enforced', minute({ enforce: false }), minute({ refusal: 'http' })],
  ['requests become messages', minute({ counts: 'requests' }), minute({ counts: 'messages' })],
  ['the headers turned off', { http: { ...base.http, rateLimitHeaders: true } }, {}],
  ['the charge no longer in _meta', {}, credits({ chargeMeta: false })],
  ['a smaller allowance', allowance(100), allowance({ free: 99, pro: 100 })],
  ['no allowance', allowance(100), {}],
  ['a daily allowance become monthly', allowance(100, 'day'), allowance(100)],
  ['a first default for keys', {}, credits({ dailyDefault: 500 })],
  ['a lower default for keys', credits({ dailyDefault: 500 }), credits({ dailyDefault: 0 })],
  ['a fixed price become metered', paid({ price: 3, exampleCost: 3 }), paid({ metered: true, exampleCost: 3 })],
])('%s breaks, and its reverse does not', (_, before, after) => {
  expect(breaks(before, after)).toEqual([true, false])
})

test.each([
  ['a limit that is only recorded', {}, minute({ max: 0, enforce: false })],
  ['another number that is only recorded', minute({ enforce: false }), minute({ max: 1, enforce: false })],
  ['a fixed minute and a calendar one', minute({ algorithm: 'fixed' }), limit({ period: 'minute' })],
  ['the same rate in other words', bucket({ burst: 20 }), bucket({ max: 1, window: '1s', burst: 20 })],
  ['a link', minute({}), minute({ upgradeUrl: 'https://example.com/' })],
  ['another wait', limit({ counts: 'running', retryAfter: '2s' }), limit({ counts: 'running', retryAfter: '9s' })],
  ['a limit on tools that are closed', minute({ max: 0 }), both({ window: '60s', max: 0 }, { counts: 'running' })],
  [
    'a limit on a plan without access',
    minute({ counts: 'requests', max: { free: 0 } }),
    both({ counts: 'requests', window: '60s', max: { free: 0 } }, { period: 'day', max: { free: 1 } }),
  ],
  [
    'calls that full batches cannot reach',
    minute({ counts: 'requests' }),
    both({ counts: 'requests', window: '60s' }, { window: '60s', max: 600 }),
  ],
  ['an allowance of nothing', {}, allowance(0)],
  [
    'what an earlier release leaves out',
    {},
    { http: { ...base.http, requestId: undefined }, ...credits({ chargeMeta: undefined }) },
  ],
])('%s breaks nothing either way', (_, before, after) => {
  expect(breaks(before, after)).toEqual([false, false])
})

test.each([
  ['calls and credits', minute({}), minute({ counts: 'credits' })],
  ['a rate and a number at once', minute({}), limit({ counts: 'running' })],
  ['a quoted cost and a metered one', paid({ exampleCost: 3 }), paid({ metered: true, exampleCost: 3 })],
  ['a period that this version cannot read', limit({ period: 'week' }), limit({ period: 'year' })],
])('between %s, a change breaks either way', (_, before, after) => {
  expect(breaks(before, after)).toEqual([true, true])
})

test('a limit that is not enforced keeps nobody within another', () => {
  const recorded = { window: '60s', enforce: false }
  expect(breaks(limit(recorded), both(recorded, { window: '60s' }))).toEqual([true, false])
})

test.each([
  [minute({ enforce: false }), minute({ refusal: 'http' }), 'limits.one is now enforced'],
  [minute({ refusal: 'http' }), minute({ enforce: false }), 'limits.one is no longer enforced'],
  [
    minute({ algorithm: 'fixed' }),
    bucket({ burst: 20 }),
    'limits.one lowered from 60 calls per fixed 60s per account to 60 calls per 60s per account with bursts of 20',
  ],
  [
    {},
    limit({ counts: 'running', tools: ['export'], max: 2 }),
    'limits.one added: 2 running calls to export per account',
  ],
  [
    allowance(100),
    allowance({ free: 0, pro: 100 }),
    'credits.allowance lowered from 100 per month to (free 0, pro 100) per month',
  ],
  [{}, credits({ dailyDefault: 5 }), 'credits.dailyDefault lowered from no limit to 5'],
  [limit({ period: 'week' }), limit({ period: 'week' }), undefined],
])('each change is one line: %#', (before, after, line) => {
  expect(changes(before, after).map(({ path, message }) => `${path} ${message}`)).toEqual([line ?? []].flat())
})

test('default is compared as the plans that it stands for', () => {
  const contractOf = (max) => compilePriced(minute({ max })).documents.contract
  const named = contractOf({ free: 60, pro: 600 })
  expect(compareContracts(named, contractOf({ pro: 600, default: 60 }))).toEqual([])
  expect(breaks(named, contractOf({ default: 60 }))).toEqual([true, false])
})
