import { describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { fill } from '../../definition/fill.js'
import { compileDefinition, compileModel } from '../compile.js'
import { compilePriced, PRICED } from '../test-support/priced.js'
import { fixture, PING, specFolder } from '../test-support/project.js'

const one = (written) => ({ limits: { one: { per: 'account', ...parse(`{ ${written} }`) } } })

test('every kind of limit and price can stand in one spec', () => {
  const { limits, credits, tools } = compileDefinition(fixture('priced'))
  expect(limits).toMatchObject([
    { max: { free: 60, pro: 600 }, tools: [] },
    { max: { free: 0, pro: 30 }, meter: { kind: 'calendar', period: 'hour' } },
    { meter: { kind: 'bucket', windowMs: 1000, burst: 20 } },
    { meter: { kind: 'level' }, retryAfterMs: 2000 },
    { tools: ['report', 'export'] },
    { enforce: false },
  ])
  expect(credits).toMatchObject({ allowance: { amount: { free: 100, pro: 5000 } }, dailyDefault: 500 })
  expect(tools).toMatchObject({ report: { price: 3 }, export: { metered: true } })
})

test.each([
  ['{ free: 0, team: 10, top: unlimited }', 'as max has them'],
  ['{ team: 10 }', 'not at all'],
  ['{ default: 10 }', 'by default'],
])('a burst of %s names the plans without a rate %s', (burst) => {
  const max = '{ free: 0, team: 5, top: unlimited }'
  const limit = one(`counts: messages, max: ${max}, window: 1m, algorithm: bucket, burst: ${burst}`)
  expect(compilePriced({ plans: ['free', 'team', 'top'], ...limit }).limits[0].meter.burst).toEqual({ team: 10 })
})

test('a limit on messages that is not enforced may be below a batch', () => {
  expect(compilePriced(one('counts: messages, max: 1, window: 1 minute, enforce: false')).limits[0].max).toBe(1)
})

test.each([
  [
    'counts: running, tools: [export], max: 2',
    'too_many_running',
    'limit of 2 calls to export at once for this account',
  ],
  ['counts: running, kind: acting, max: 1', 'too_many_running', 'limit of 1 acting call at once for'],
  ['counts: running, tools: [export, report], max: 0', 'not_in_plan', 'includes no calls to report or export, so'],
  ['counts: credits, tools: [export], max: 1, period: day', 'spending_limit', 'limit of 1 credit for export per day.'],
  ['counts: credits, kind: acting, max: 9, window: 2h', 'spending_limit', 'limit of 9 credits per 2 hours.'],
  ['counts: credits, tools: [export], max: 0, period: day', 'not_in_plan', 'includes no credits for export, so'],
  ['counts: calls, except: [search], max: 0, period: day', 'not_in_plan', 'includes no calls to report or export, so'],
  ['counts: requests, max: 1, period: minute', 'rate_limited', 'limit of 1 request per minute for this account'],
  ['counts: calls, except: [search], max: 5, period: hour', 'quota_exceeded', 'quota of 5 calls per hour for'],
])('{ %s } is worded for %s', (written, code, words) => {
  const { limits, sentences } = compilePriced(one(written))
  const [{ max, wording }] = limits
  expect(fill(sentences[code], { ...wording, max, ...(max === 1 && { counts: wording.countsOne }) })).toContain(words)
})

describe.each([
  ['not_in_plan', 'counts: calls, max: { free: 0, pro: 1 }, period: day'],
  ['too_many_running', 'counts: running, max: 1'],
  ['spending_limit', 'counts: credits, max: 9, period: day'],
])('the code %s', (code, written) => {
  const own = { errors: { [code]: 'Ours.' }, tools: { ...PRICED.tools, search: { ...PING, errors: [code] } } }

  test("is a spec's own while no limit refuses with it", () => {
    const limits = { ...one(`${written}, enforce: false`).limits, keys: { counts: 'keys', per: 'user', max: 0 } }
    const { sentences, documents } = compilePriced({ ...own, limits })
    expect([sentences[code], documents.contract.sentences[code]]).toEqual(['Ours.', undefined])
  })

  test('is not, once one does', () => {
    expect(() => compilePriced({ ...own, ...one(written) })).toThrow(
      `errors.${code} is a built-in code, since the limit one refuses with it. Reword it under sentences, or rename it.`,
    )
  })

  test('keeps its rewording while its limit is not enforced', () => {
    const sentences = { [code]: 'No more {counts}.' }
    expect(compilePriced({ sentences, ...one(written) }).sentences[code]).toBe('No more {counts}.')
    expect(compilePriced({ sentences, ...one(`${written}, enforce: false`) }).limits).toHaveLength(1)
  })
})

test.each([
  [one('counts: credits, max: { free: 0, pro: 2 }, period: day'), /is 3, and the limit one allows at most 2/],
  [{ credits: { dailyDefault: 2 } }, /is 3, and credits.dailyDefault is 2/],
  [one('counts: credits, max: { free: 2, pro: unlimited }, period: day')],
  [one('counts: credits, max: 2, period: day, enforce: false')],
  [one('counts: credits, max: 2, period: day, except: [report]')],
  [{ credits: { dailyDefault: 3 } }],
])('a price that no call could pay is a warning: %j', (sections, message = undefined) => {
  const warnings = []
  compileModel(specFolder({ ...PRICED, ...sections }), { warn: (warning) => warnings.push(warning) })
  expect(warnings).toMatchObject(message ? [{ code: 'unaffordable', message: expect.stringMatching(message) }] : [])
})
