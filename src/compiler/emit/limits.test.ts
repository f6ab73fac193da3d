import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Ajv2020 } from 'ajv/dist/2020.js'
import MarkdownIt from 'markdown-it'
import { describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { compileDefinition } from '../compile.js'
import { compilePriced } from '../test-support/priced.js'
import { REPOSITORY } from '../test-support/project.js'

const SPECS = join(REPOSITORY, 'src/test-support/limits-project/spec')
const products = Object.fromEntries(
  readdirSync(SPECS).map((name) => [name, compileDefinition(join(SPECS, name)).documents]),
)
const withLimit = (written, more) =>
  compilePriced({ limits: { one: { per: 'account', ...parse(`{ ${written} }`) } }, ...more }).documents

test.each([
  ['fixed-minute', '| User, all keys together | 50 per minute | At second 0 of each minute | 429 |'],
  ['fixed-minute', 'RateLimit-Policy: "calls";q=50;w=60\nRateLimit: "calls";r=49;t=30'],
  ['fixed-minute', 'an id in its `X-Request-Id` header'],
  ['daily-plans', '| 100 per day | 10,000 per day | 100,000 per day | At 00:00 UTC | Tool error |'],
  ['daily-plans', 'To raise your limits, see <https://example.com/pricing?from=mcp>.'],
  ['daily-plans', 'An account may have terms of its own'],
  ['no-access', '| No access | 30 per minute | No limit | Sliding window |'],
  ['bursts', '| 10 per second, bursts of 20 | Refills steadily | 429 |'],
  ['bursts', 'RateLimit-Policy: "requests";q=10;w=1;lintel-burst=20\nRateLimit: "requests";r=19;t=1'],
  ['recorded', '| On the 1st, at 00:00 UTC | Recorded, not enforced |'],
  ['recorded', '| 5 keys | No limit | When a key is revoked or expires | No new key is made |'],
  ['recorded', 'A new key may spend 500 credits a day'],
  ['recorded', '| `report` | 3 credits a call |'],
  ['capped', '| Running calls to `export` | Account, all keys together | 2 at once | When a call ends |'],
  ['capped', 'RateLimit-Policy: "exports";q=2;qu="concurrent-requests"\nRateLimit: "exports";r=1\n'],
  ['capped', '| `free` | 100 credits per month |'],
  ['capped', '`export` is **metered**'],
  ['capped', '"lintel/charge": { "credits": 5,'],
])('the limits page of %s says %j', (name, words) => {
  expect(products[name].limitsPage).toContain(words)
})

test('the tools page has the price and the plans without access', () => {
  expect(products.capped.toolsPage).toContain('**Price:** What the call used')
  expect(products.capped.toolsPage).toContain('it is charged only what it used')
  const { toolsPage } = withLimit('counts: calls, tools: [report], max: { free: 0, pro: 1 }, period: day')
  expect(toolsPage.split('\n## ').filter((part) => part.includes('**Not on the plan:** `free`'))).toEqual([
    expect.stringMatching(/^`report`/),
  ])
})

describe('a limit is published with exactly the refusals that it can give', () => {
  const CODES = [
    'batch_over_limit',
    'rate_limited',
    'quota_exceeded',
    'not_in_plan',
    'too_many_running',
    'spending_limit',
  ]
  const BUCKET = 'counts: calls, refusal: http, window: 1m, algorithm: bucket'

  test.each([
    ['counts: calls, max: 50, period: minute', ['rate_limited']],
    ['counts: requests, max: 1, period: hour', ['429 quota_exceeded']],
    ['counts: calls, max: { free: 0, pro: 50 }, window: 1m', ['rate_limited', 'not_in_plan']],
    ['counts: calls, max: { free: 0, pro: 50 }, window: 1m, refusal: http', ['403 not_in_plan', '429 rate_limited']],
    [`${BUCKET}, max: 50, burst: 5`, ['429 batch_over_limit', '429 rate_limited']],
    [`${BUCKET}, max: 5, burst: 50`, ['429 rate_limited']],
    [`${BUCKET}, max: { free: 0, pro: 5 }, enforce: false`, []],
    ['counts: running, max: 1, refusal: http', ['429 too_many_running']],
    ['counts: credits, max: { free: 0, pro: 5 }, period: day', ['not_in_plan', 'spending_limit']],
    ['counts: keys, max: { free: 0, pro: 5 }', []],
  ])('%s', (written, expected) => {
    const { limitsPage, contract, openapi } = withLimit(written)
    const rows = limitsPage.matchAll(
      new RegExp(`^\\| (?:(\\d+ )\\| \\d+ \\| )?\`(${CODES.join('|')})\`.*From \`one\``, 'gm'),
    )
    expect([...rows].map(([, status = '', code]) => status + code)).toEqual(expected)
    const codes = CODES.filter((code) => expected.some((row) => row.endsWith(code)))
    for (const text of [limitsPage, JSON.stringify(contract), JSON.stringify(openapi)])
      expect(CODES.filter((code) => text.includes(code))).toEqual(codes)
    expect('refusal' in contract.limits.one).toBe(expected.length > 0)
  })
})

test("each product's contract fits the kit's schema, and has the phrases that its refusals use", () => {
  const schema = JSON.parse(readFileSync(join(REPOSITORY, 'conformance/schema/contract.schema.json'), 'utf8'))
  const validate = new Ajv2020({ strict: false }).compile(schema)
  for (const { contract } of Object.values(products)) expect(validate(contract) || validate.errors).toBe(true)
  const phrasesOf = (name) => Object.keys(products[name].contract.phrases ?? {})
  expect(['bursts', 'daily-plans', 'capped'].map(phrasesOf)).toEqual([['burst'], ['upgrade'], []])
  expect(products.recorded.contract).toMatchObject({
    http: { requestId: 'X-Request-Id' },
    credits: { chargeMeta: true, dailyDefault: 500 },
  })
})

test('the OpenAPI document has the headers where they are sent, and takes a refusal with a link', () => {
  const headersOf = (name, status) => Object.keys(products[name].openapi.paths['/mcp'].post.responses[status].headers)
  expect(headersOf('bursts', 429)).toEqual(['Retry-After', 'X-Request-Id', 'RateLimit', 'RateLimit-Policy'])
  expect(headersOf('bursts', 401)).toEqual(['WWW-Authenticate'])
  expect(headersOf('daily-plans', 200)).toEqual(['X-Request-Id'])

  const upgradeUrl = 'https://example.com/'
  const { openapi } = withLimit(`counts: requests, max: 5, window: 1s, upgradeUrl: "${upgradeUrl}"`)
  const error = { code: 429, message: 'No.', data: { code: 'rate_limited', retryAfter: 1, limit: 'one', upgradeUrl } }
  const ajv = new Ajv2020({ strict: false }).addSchema(openapi, 'api')
  expect(ajv.validate('api#/components/schemas/HttpRefusal', { jsonrpc: '2.0', error })).toBe(true)
})

test('an upgradeUrl is one link, whatever it holds', () => {
  const url = "https://example.com/`a`*b*[c](javascript:d)|'e'&amp;_f_\\"
  const { limitsPage } = withLimit(`counts: calls, max: 5, period: day, upgradeUrl: ${JSON.stringify(url)}`)
  const line = limitsPage.split('\n').find((one) => one.startsWith('To raise'))
  const tokens = new MarkdownIt().parseInline(line, {})[0].children
  expect(tokens.map(({ type }) => type)).toEqual(['text', 'link_open', 'text', 'link_close', 'text'])
  expect(tokens[2].content).toBe(url)
})
