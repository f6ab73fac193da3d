import { describe, expect, test } from 'vitest'
import { withOwnKeys } from '../definition/own-keys.js'
import { compileDefinition } from './compile.js'
import { compareContracts } from './diff/compare.js'
import { PING, specFolder } from './test-support/project.js'

const reading = { ...PING, scopes: ['read'] }
const SPEC = {
  plans: ['free', 'guest'],
  scopes: { read: { description: 'Read' }, write: { description: 'Write', implies: ['read'] } },
  limits: { pace: { counts: 'messages', per: 'key', max: { free: 100, guest: 30 }, window: '60s' } },
  tools: { search: reading, save: { description: 'Save.', kind: 'acting', scopes: ['write'] } },
}
const anonymous = { scopes: ['read'], plan: 'guest' }
const compiled = (auth, sections, warn) => compileDefinition(specFolder({ ...SPEC, auth, ...sections }), { warn })

test.each([
  [{ header: 'authorization' }, 'where Bearer tokens are always taken'],
  ...['Cookie', 'Mcp-Session-Id', 'X-Forwarded-For', 'content-type'].map((header) => [{ header }, 'has another use']),
  [{ header: 'API Key' }, 'must be the name of a header'],
  [{ recheck: '0s' }, 'auth.recheck must be from 100ms to 24h, not 0s.'],
  [{ recheck: '2d' }, 'must be from 100ms to 24h'],
  [{ anonymous: { scopes: ['raed'] } }, 'names "raed", which is not under scopes'],
  [{ anonymous: { plan: 'visitor' } }, 'names "visitor", which is not under plans'],
  [{ anonymous: { scopes: 'read' } }, 'Write [read].'],
  [{ anonymous: true }, 'must be a map'],
  ['none', 'must be a map'],
])('auth: %j is a mistake', (auth, message) => {
  expect(() => compiled(auth)).toThrow(message)
})

test.each([
  ['nothing', {}, []],
  ['a paid tool', { tools: { buy: { ...reading, kind: 'acting', paid: { price: 1 } } } }, ['is paid']],
  [
    'an acting tool without scopes',
    { tools: { poke: { ...PING, kind: 'acting', scopes: [] } } },
    ['anybody can run it'],
  ],
  [
    'owned rows',
    {
      resources: { note: { table: 'notes' } },
      tools: {
        get: {
          ...reading,
          input: { properties: { id: { type: 'string' } } },
          ids: { '/id': 'note' },
          example: { id: 'a' },
        },
      },
    },
    ['they own none'],
  ],
  [
    'an upstream that wants a key',
    {
      upstreams: { api: { url: 'https://api.example', headers: { 'X-Key': '{credential}' } } },
      tools: { list: { ...reading, upstream: 'api', request: 'GET /things' } },
    },
    ['sends {credential}'],
  ],
  [
    'no limit',
    { limits: { pace: { ...SPEC.limits.pace, max: { free: 100, guest: 'unlimited' } } } },
    ['without any limit'],
  ],
  [
    'a limit that is not enforced',
    { limits: { pace: { ...SPEC.limits.pace, enforce: false } } },
    ['without any limit'],
  ],
  ['only a limit on keys', { limits: { keys: { counts: 'keys', per: 'account', max: 5 } } }, ['without any limit']],
  ['a limit by default', { limits: { pace: { ...SPEC.limits.pace, max: { default: 100 } } } }, []],
])('the warnings when anonymous callers meet %s', (_name, sections, expected) => {
  const warnings = []
  compiled({ anonymous }, sections, ({ message }) => warnings.push(message))
  expect(warnings).toEqual(expected.map((words) => expect.stringContaining(words)))
})

describe('what is published', () => {
  test('is nothing for a spec that says nothing, until a server has authenticate', () => {
    const plain = compiled(undefined)
    expect(plain.documents.contract.auth).toBeUndefined()
    expect(plain.documents.limitsPage).not.toMatch(/revocation|key store|Without a key/)
    expect(withOwnKeys(plain).documents).toEqual(compiled({ recheck: '1m' }).documents)
  })

  test('is the header, the delay of a revocation and what needs no key', () => {
    const { documents, sentences } = compiled({ header: 'X-API-Key', anonymous })
    const { contract, limitsPage, openapi } = documents
    expect(contract.auth).toEqual({ header: 'X-API-Key', recheck: '60s', anonymous })
    expect(sentences.unavailable).toMatch(/^The service cannot use its key store or its storage/)
    expect(contract.sentences.unavailable).toBe(sentences.unavailable)
    for (const words of [
      'by itself in `X-API-Key`',
      'believed for 60 seconds',
      'and call `search`.',
      'on the plan `guest`',
    ]) {
      expect(limitsPage).toContain(words)
    }
    expect(limitsPage).not.toMatch(/cannot reach its database|The database does not answer/)
    expect(openapi.security).toEqual([{ bearer: [] }, { keyHeader: [] }, {}])
    expect(openapi.components.securitySchemes.keyHeader).toMatchObject({ in: 'header', name: 'X-API-Key' })
  })

  test('names no delay for anonymous callers alone, whose plan is the first unless it is given', () => {
    expect(compiled({ anonymous: {} }).documents.contract.auth).toEqual({ anonymous: { scopes: [], plan: 'free' } })
  })
})

test.each([
  [{ header: 'X-Key' }, { header: 'x-key' }, []],
  [{ header: 'X-Key' }, { header: 'X-Token' }, ['! auth.header changed from X-Key to X-Token']],
  [{ header: 'X-Key' }, { recheck: '1m' }, ['! auth.header X-Key removed']],
  [{ recheck: '1m' }, { recheck: '5m' }, ['auth.recheck changed from 60s to 300s']],
  [{ anonymous }, {}, ['! auth.anonymous removed']],
  [{}, { anonymous }, ['auth.anonymous added']],
  [{ anonymous }, { anonymous: { plan: 'guest' } }, ['! auth.anonymous.scopes read removed']],
  [
    { anonymous },
    { anonymous: { scopes: ['write'] } },
    [
      'auth.anonymous.scopes read removed',
      'auth.anonymous.scopes write added',
      'auth.anonymous.plan changed from guest to free',
    ],
  ],
  [{ anonymous: { scopes: ['read'] } }, { anonymous }, ['! auth.anonymous.plan changed from free to guest']],
])('diff from %j to %j', (before, after, expected) => {
  const changes = compareContracts(compiled(before).documents.contract, compiled(after).documents.contract)
  expect(changes.map(({ breaking, path, message }) => `${breaking ? '! ' : ''}${path} ${message}`)).toEqual(expected)
})
