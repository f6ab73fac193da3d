import { Ajv2020 } from 'ajv/dist/2020.js'
import { describe, expect, test } from 'vitest'
import { BUILT_IN_CODES } from '../../definition/codes.js'
import { compileDefinition } from '../compile.js'
import { fixture, PING, specFolder } from '../test-support/project.js'

const documentsOf = (sections) => compileDefinition(specFolder(sections)).documents
const limit = (more) => ({ limits: { one: { counts: 'calls', per: 'key', max: 5, ...more } } })
const statuses = (operation) => Object.keys(operation.responses).join(' ')

describe('a service documents only what it can answer', () => {
  test.each([
    ['rate_limited', limit({ window: '1m' })],
    ['quota_exceeded', limit({ period: 'day' })],
    ['batch_over_limit', limit({ window: '1m', refusal: 'http' })],
    ['insufficient_scope', { scopes: { a: { description: 'A' } }, tools: { ping: { ...PING, scopes: ['a'] } } }],
    ['low_balance', { tools: { ping: { ...PING, kind: 'acting', paid: { exampleCost: 1 } } } }],
    ['upstream_limited', { tools: { ping: { ...PING, errors: ['upstream_limited'] } } }],
    ['upstream_unavailable', { resources: { thing: {} } }],
    ['storage_full', { files: {} }],
  ])('%s', (code, sections) => {
    expect(JSON.stringify(documentsOf({}))).not.toContain(code)
    const { limitsPage, contract, openapi } = documentsOf(sections)
    for (const text of [limitsPage, JSON.stringify(contract), JSON.stringify(openapi)]) expect(text).toContain(code)
  })

  test('no 429 where limits are tool errors, and no credits, files or fences where there are none', () => {
    const { limitsPage, openapi } = documentsOf(limit({ window: '1m' }))
    expect(limitsPage).not.toMatch(/429|credit|\/files|untrusted/i)
    expect(statuses(openapi.paths['/mcp'].post)).toBe('200 202 400 401 403 404 405 406 408 413 415 500 503')
  })

  test('a service with everything lists every code, each with its case', () => {
    const { limitsPage, openapi } = compileDefinition(fixture('notes')).documents
    for (const code of BUILT_IN_CODES) expect(limitsPage).toMatch(new RegExp(`\\| \`${code}\` \\| \\w`))
    expect(statuses(openapi.paths['/files/{token}'].put)).toBe('204 404 408 413 415 422 500 503')
  })
})

test('the OpenAPI schemas tell right replies from wrong ones', () => {
  const ajv = new Ajv2020({ strict: false }).addSchema(documentsOf({}).openapi, 'api')
  const fits = (name, value) => ajv.validate(`api#/components/schemas/${name}`, value)
  const refusal = (code, more) => ({ jsonrpc: '2.0', error: { code: 401, message: 'No.', data: { code } }, ...more })
  const toolError = {
    content: [{ type: 'text', text: 'No.' }],
    isError: true,
    _meta: { 'lintel/error': { code: 'internal' } },
  }
  expect(fits('HttpRefusal', refusal('unauthorized', { id: 0 }))).toBe(true)
  expect(fits('HttpRefusal', refusal('unauthorized', { id: null }))).toBe(false)
  expect(fits('HttpRefusal', refusal('rate_limited'))).toBe(false)
  expect(fits('ToolError', { ...toolError, resultType: 'complete' })).toBe(true)
  expect(fits('ToolError', { ...toolError, structuredContent: {} })).toBe(false)
})

test('spec text stays text in the pages', () => {
  const { limitsPage, toolsPage } = compileDefinition(fixture('awkward')).documents
  for (const page of [limitsPage, toolsPage]) {
    expect(page).toContain('\\<script\\>')
    expect(page).not.toMatch(/<script>|<b>|^# Heading|[^\\]\[a\]/m)
    for (const table of page.split('\n\n').filter((block) => block.startsWith('|'))) {
      expect(
        new Set(
          table
            .trim()
            .split('\n')
            .map((row) => row.split(/(?<!\\)\|/).length),
        ).size,
      ).toBe(1)
    }
  }
  expect(toolsPage).toContain('````json\n{ "constructor": "```" }\n````')
})

test('the pages say who sees a resource that is private to its user', () => {
  const ping = { ...PING, input: { properties: { id: {} } }, ids: { '/id': 'draft' }, example: { id: 'a' } }
  const pages = (visibility) => documentsOf({ resources: { draft: { visibility }, team: {} }, tools: { ping } })
  expect(pages('user').limitsPage).toContain('Each draft is seen only by the user who made it')
  expect(pages('user').toolsPage).toContain('Identifies one draft. Only the user who made it sees it.')
  expect(pages('owner').limitsPage + pages('owner').toolsPage).not.toContain('who made it')
})

test('both pages say whose an idempotencyKey is', () => {
  const { limitsPage, toolsPage } = compileDefinition(fixture('notes')).documents
  for (const page of [limitsPage, toolsPage]) expect(page).toContain('for each account, user and tool')
})

test('the tools page shows each scenario once, and each tool links to those that call it', () => {
  const file = Buffer.alloc(300, 7).toString('base64')
  const ping = { ...PING, input: { properties: { file: { type: 'string' } } } }
  const steps = [
    { call: 'ping', with: { file }, upload: { at: '/url', type: 'image/png', base64: file } },
    { call: 'ping', as: 'other', lacks: { '/items/*/id': 1 } },
  ]
  const { toolsPage } = documentsOf({ tools: { ping, idle: PING }, scenarios: { 'a-file-is-sent': steps } })
  expect(toolsPage.match(/\[a file is sent\]\(#example-a-file-is-sent\)/g)).toHaveLength(1)
  expect(toolsPage.split('### Example: a file is sent\n\n').slice(1)).toEqual([
    [
      '1. Call `ping` with `{ "file": "BwcHBwcHBwcHBwcH... (shortened)" }`.',
      '   - A PUT of a file of 300 bytes to `url`, as `image/png`, is accepted.',
      '2. As another account, call `ping`.',
      '   - No `items[].id` is `1`.',
      '',
    ].join('\n'),
  ])
  expect(documentsOf({}).toolsPage).not.toContain('Worked examples')
})
