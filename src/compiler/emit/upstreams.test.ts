import { describe, expect, test } from 'vitest'
import { Source } from '../../../conformance/src/config/document.js'
import { parseContract } from '../../../conformance/src/config/parse-contract.js'
import { compileDefinition } from '../compile.js'
import { compareContracts } from '../diff/compare.js'
import { PING, specFolder } from '../test-support/project.js'

const variable = (name) => `\${${name}}`
const API = {
  url: `https://hidden-host.example/${variable('HIDDEN_BASE')}`,
  headers: { 'X-Hidden-Org': '{account.externalId}', 'X-Hidden-Key': variable('HIDDEN_KEY') },
  query: { hidden_token: 'hidden-value' },
}
const NAMELESS = { ...API, headers: {} }
const WITH_ID = { required: ['id'], properties: { id: { type: 'string' } } }
const GET = { ...PING, upstream: 'api', request: 'GET /hidden-path/{id}', input: WITH_ID, example: { id: 'a' } }
const POST = { ...GET, kind: 'acting', request: 'POST /hidden-path/{id}' }
const OUTPUT = { properties: { text: { type: 'string' } } }
const ACTING = { ...PING, kind: 'acting' }

const documentsOf = (sections) => compileDefinition(specFolder(sections)).documents
const behind = (tool, api = API, more = {}) => ({ upstreams: { api }, tools: { ping: tool }, ...more })
const owned = (resource) => behind({ ...GET, ids: { '/id': 'mail' } }, API, { resources: { mail: resource } })

describe('what is published of an upstream', () => {
  const everything = {
    upstreams: { api: { ...API, maxReplyBytes: '1 KiB', retryAfter: '7s' }, search: { mcp: variable('HIDDEN_MCP') } },
    resources: { mail: { ownedBy: 'upstream' } },
    tools: {
      get: { ...GET, ids: { '/id': 'mail' }, output: OUTPUT },
      send: { ...POST, replay: true, send: { extra: { in: 'header', name: 'X-Hidden', value: 'hidden' } } },
      find: { ...PING, upstream: 'search', request: 'hidden_tool' },
    },
  }

  test('is what a caller can observe, and no address, header, variable or path', () => {
    const documents = documentsOf(everything)
    expect(JSON.stringify(documents)).not.toMatch(/hidden|externalId/i)
    const { contract, limitsPage, toolsPage, openapi } = documents
    expect(contract.upstreams.api).toEqual({ maxReplyBytes: 1024, retryAfter: '7s' })
    expect(contract.resources.mail.ownedBy).toBe('upstream')
    expect(contract.tools).toMatchObject({
      get: { upstream: 'api', namesCaller: true, extraOutput: 'drop' },
      send: { untrustedText: true, replay: '86400s' },
      find: { upstream: 'search', namesCaller: false, jsonText: false },
    })
    expect(parseContract(new Source('contract.json', JSON.stringify(contract))).tools.send.replay).toBe('86400s')
    expect(limitsPage).toMatch(/\| `api` \| `get` and `send` \| 1 KiB \| \d+ seconds \| 7 seconds \|/)
    expect(limitsPage).toContain('cannot roll back')
    expect(limitsPage).toContain(contract.phrases.outcomeUnknown)
    expect(limitsPage).toContain('answers for each id of mail')
    expect(limitsPage).toContain('For `find`, the other service is not told which account calls.')
    expect(toolsPage).toContain('The service behind this one answers for it.')
    expect(JSON.stringify(openapi)).toContain('mayHaveHappened')
  })

  test.each([
    ['nothing', GET, false],
    ['a user, whose name two accounts may share', { ...GET, request: 'GET /{user}/{id}' }, false],
    ['the path', { ...GET, request: 'GET /{account.id}/{id}' }, true],
    ['a sent value', { ...GET, send: { org: { in: 'query', value: '{account.name}' } } }, true],
  ])('claims to name the caller only if it does: %s', (_, tool, namesCaller) => {
    const { contract, limitsPage, toolsPage } = documentsOf(behind(tool, NAMELESS))
    expect(contract.tools.ping.namesCaller).toBe(namesCaller)
    for (const page of [limitsPage, toolsPage]) expect(page.includes('not told which account')).toBe(!namesCaller)
  })

  test('is nothing where no tool has one', () => {
    expect(JSON.stringify(documentsOf({}))).not.toMatch(/upstream|behind|mayHaveHappened/i)
  })
})

test('a free tool that replays publishes that, and no credits', () => {
  const { contract, limitsPage, toolsPage } = documentsOf({ tools: { ping: { ...ACTING, replay: true } } })
  expect(contract.credits).toBeUndefined()
  expect(limitsPage + toolsPage).not.toMatch(/credit/i)
  expect(limitsPage).toContain('## Sending a call again')
})

test('a price is on the tools page and in the contract', () => {
  const { contract, toolsPage } = documentsOf({ tools: { ping: { ...ACTING, paid: { price: 3 } } } })
  expect(contract.tools.ping.paid).toEqual({ price: 3, exampleCost: 3 })
  expect(toolsPage).toContain('**Price:** 3 credits a call')
})

const three = (toolList) => ({ toolList, tools: { a: PING, b: PING, c: PING } })

test('the page speaks of the tool list where that is not one page for all', () => {
  expect(documentsOf(three({})).limitsPage).not.toContain('## The tool list')
  expect(documentsOf(three({ pageSize: 2 })).limitsPage).toContain('at most 2 tools at a time')
  expect(documentsOf(three({ show: 'allowed' })).limitsPage).toContain("only the tools that the caller's scopes allow")
})

test('more pages than the official client reads are a warning', () => {
  const warningsOf = (count) => {
    const tools = Object.fromEntries(Array.from({ length: count }, (_, index) => [`tool_${index}`, PING]))
    const warnings = []
    compileDefinition(specFolder({ toolList: { pageSize: 1 }, tools }), { warn: ({ code }) => warnings.push(code) })
    return warnings
  }
  expect([warningsOf(64), warningsOf(65)]).toEqual([[], ['many-pages']])
})

describe('diff', () => {
  const alone = (tool, more) => ({ tools: { ping: { ...ACTING, ...tool } }, ...more })
  const replaying = (replay) => alone({ replay: true }, { credits: { replay } })
  const [small, roomy] = [{ ...API, maxReplyBytes: '1 KiB' }, API]
  const other = { upstreams: { other: small }, tools: { ping: { ...GET, upstream: 'other' } } }

  test.each([
    ['upstreams.api.maxReplyBytes', behind(GET, roomy), behind(GET, small), true, false],
    ['tools.ping.upstream.maxReplyBytes', behind(GET, roomy), other, true, false],
    ['upstreams.api.retryAfter', behind(GET), behind(GET, { ...API, retryAfter: '1m' }), false, false],
    [
      'tools.ping.upstream',
      { tools: { ping: PING } },
      behind({ ...PING, upstream: 'api', request: 'GET /' }),
      false,
      false,
    ],
    ['tools.ping.namesCaller', behind(GET), behind(GET, NAMELESS), true, true],
    ['tools.ping.untrustedText', behind(GET), behind({ ...GET, untrusted: false }), true, false],
    ['tools.ping.extraOutput', alone({ output: OUTPUT, extraOutput: 'drop' }), alone({ output: OUTPUT }), true, false],
    ['resources.mail.ownedBy', owned({ ownedBy: 'upstream' }), owned({}), false, false],
    ['tools.ping.replay', alone({ replay: true }), alone({}), true, false],
    ['tools.ping.replay', replaying('24h'), replaying('1h'), true, false],
    ['tools.ping.paid.price', alone({ paid: { price: 1 } }), alone({ paid: { price: 2 } }), true, false],
    ['tools.ping.paid.price', alone({ paid: { price: 1 } }), alone({ paid: { exampleCost: 1 } }), true, false],
    ['toolList.pageSize', three({}), three({ pageSize: 2 }), true, false],
    ['toolList.pageSize', three({}), three({ pageSize: 3 }), false, false],
    ['toolList.pageSize', three({ pageSize: 2 }), three({ pageSize: 1 }), false, false],
    ['toolList.show', three({}), three({ show: 'allowed' }), true, false],
  ])('says whether a change at %s breaks agents, either way (%#)', (path, before, after, ...breaks) => {
    const [older, newer] = [before, after].map((sections) => documentsOf(sections).contract)
    const found = [compareContracts(older, newer), compareContracts(newer, older)].map((changes) =>
      changes.filter((change) => change.path === path).map(({ breaking }) => breaking),
    )
    expect(found).toEqual(breaks.map((breaking) => [breaking]))
  })

  test('sees no change in an address, a header or a path', () => {
    const moved = { url: 'https://other.example', headers: { 'X-Account': '{account.id}' } }
    const [older, newer] = [behind(GET), behind({ ...GET, request: 'GET /v2/{id}' }, moved)].map(documentsOf)
    expect(compareContracts(older.contract, newer.contract)).toEqual([])
  })
})
