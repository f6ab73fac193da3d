import { expect, test } from 'vitest'
import { compileDefinition } from '../compile.js'
import { PING, specFolder } from '../test-support/project.js'

const URL = `\${UPSTREAM_URL}`
const API = { url: URL, headers: { 'X-Org': '{account.externalId}' } }
const TOOL = {
  ...PING,
  upstream: 'api',
  request: 'GET /emails/{id}',
  input: { required: ['id'], properties: { id: { type: 'string' }, page: { type: 'integer' } } },
  ids: { '/id': 'email' },
  example: { id: 'a' },
}

function compile({ api, tool, email, ...sections }) {
  const resources = { email: { ownedBy: 'upstream', ...email } }
  return compileDefinition(
    specFolder({
      upstreams: { api: { ...API, ...api } },
      resources,
      tools: { get: { ...TOOL, ...tool } },
      ...sections,
    }),
  )
}

function mistakesOf(changes) {
  try {
    compile(changes)
    return []
  } catch (error) {
    return error.diagnostics.map(({ message }) => message)
  }
}

test.each([
  [{ api: { headers: {} } }, 'the request does not name the caller'],
  [{ api: { headers: { 'X-User': '{user}' } } }, '{user} is not enough'],
  [{ api: { headers: { 'X-Plan': '{account.plan}' } } }, 'the request does not name the caller'],
  [{ email: { visibility: 'user' } }, 'Send {user} or {credential} too.'],
  [{ email: { table: 'emails' } }, 'stands beside table'],
  [{ tool: { upstream: undefined, request: undefined } }, 'nothing would check the id'],
  [{ tool: { upstream: undefined, ids: {} } }, 'is for a tool with an upstream'],
  [{ tool: { upstream: 'apis' } }, 'Did you mean api?'],
  [{ api: { url: undefined } }, 'has no address'],
  [{ api: { mcp: URL } }, 'stands beside url'],
  [{ api: { url: 'api.example.com' } }, 'must begin with http://'],
  [{ api: { query: { key: '{credentials}' } } }, 'Did you mean credential?'],
  [{ api: { query: { key: 'a\nb' } } }, 'holds a line break'],
  [{ api: { headers: { ...API.headers, 'x-org': 'a' } } }, 'is given twice'],
  [{ api: { headers: { ...API.headers, 'Content-Length': '1' } } }, 'Lintel writes itself'],
  [{ api: { maxReplyBytes: '1 GiB' } }, 'must be from 1 B to 256 MiB'],
  [{ api: { url: undefined, mcp: URL }, tool: { replyAs: 'a' } }, 'is for a REST API'],
  [{ tool: { request: 'DELETE /emails/{id}' } }, 'Set kind: acting.'],
  [{ tool: { request: undefined } }, 'has no request'],
  [{ tool: { request: 'GET https://example.com/emails' } }, 'must be a method and a path'],
  [{ tool: { request: 'GET /emails/{id}/{pages}' } }, 'Did you mean page?'],
  [{ tool: { request: 'GET /emails/{id}/{page}' } }, 'fills the path'],
  [{ tool: { request: 'GET /emails/{id}?page=1' } }, 'would be sent as query page, which the request has already'],
  [{ tool: { send: { page: { in: 'header', name: 'x-org' } } } }, 'would be sent as header x-org'],
  [{ tool: { send: { page: { in: 'header', name: 'Host' } } } }, 'would let an agent set the Host header'],
  [{ tool: { send: { page: { in: 'header', name: 'a b' } } } }, 'must be the name of a header'],
  [{ tool: { send: { pages: 'query' } } }, 'is not an input. Did you mean page?'],
  [{ tool: { send: { page: 'path' } } }, 'which has no {page}'],
  [{ tool: { send: { page: { in: 'query', style: 'label' } } } }, 'has a style that does not go in the query'],
  [{ tool: { send: { page: { in: 'query', encoding: 'base64' } } } }, 'bytes go only'],
  [{ tool: { request: 'POST /emails/{id}', contentType: 'text/plain' } }, 'Send it as the whole-body.'],
  [{ tool: { replyAs: 'items' } }, 'which is not a field of output'],
  [{ tool: { replay: true } }, 'is for acting tools'],
  [{ tool: { extraOutput: 'drop' } }, 'is for a tool with an output'],
  [{ tool: { kind: 'acting', paid: {} } }, 'has no price'],
  [{ tool: { kind: 'acting', paid: { price: 1, exampleCost: 1 } } }, 'stands beside price'],
  [{ errors: { upstream_refused: 'No.' } }, 'is a built-in code'],
])('%j is one mistake', (changes, advice) => {
  expect(mistakesOf(changes)).toEqual([expect.stringContaining(advice)])
})

test.each([
  { api: { headers: { Authorization: 'Bearer {credential}' } }, email: { visibility: 'user' } },
  { api: { headers: {}, url: `${URL}/orgs/{account.id}` } },
  { api: { headers: {} }, tool: { request: 'GET /emails/{id}?org={account.externalId}' } },
  { api: { headers: {} }, tool: { send: { org: { in: 'cookie', value: '{account.name}' } } } },
])('%j names the caller', (changes) => {
  expect(mistakesOf(changes)).toEqual([])
})

test('the codes of upstreams are free for a spec that has none', () => {
  const tools = { ping: { ...PING, errors: ['upstream_refused'] } }
  const { sentences } = compileDefinition(specFolder({ errors: { upstream_refused: 'Ours.' }, tools }))
  expect([sentences.upstream_refused, sentences.missing_identity]).toEqual(['Ours.', undefined])
})

test('nothing that is published tells where an upstream is, or how it is called', () => {
  const { documents, listing } = compile({ api: { url: 'https://inner.example/v9', query: { key: `\${API_KEY}` } } })
  expect(JSON.stringify([documents, listing])).not.toMatch(/inner\.example|API_KEY|X-Org|\/emails/)
})
