import { expect, test } from 'vitest'
import { serviceOf } from '../test-support/upstream.js'
import { toolResult } from './calls/result.js'
import { gatherTools } from './tools.js'

const text = { type: 'string' }
const cat = { required: ['kind'], properties: { kind: { const: 'cat' }, lives: { type: 'integer' } } }
const dog = { required: ['kind'], properties: { kind: { const: 'dog' }, trick: text } }
const tree = { properties: { name: text, below: { type: 'array', items: { $ref: '#/schemas/tree' } } } }
const nested = (depth, extra) => ({ name: 'a', ...extra, below: depth > 0 ? [nested(depth - 1, extra)] : [] })

/** The schema of the field `v`, the upstream's value, what is passed on, and which of it is fenced. */
const CASES = {
  alternatives: [{ oneOf: [cat, dog] }, { kind: 'dog', trick: 'a', x: 1 }, { kind: 'dog', trick: 'a' }, ['/v/trick']],
  alike: [
    { oneOf: [{ properties: { a: text } }, { properties: { b: text } }] },
    { a: 'a', x: 1 },
    { a: 'a' },
    ['/v/a'],
  ],
  merged: [
    { allOf: [{ properties: { a: text } }, { properties: { b: text } }] },
    { b: 'b', x: 1 },
    { b: 'b' },
    ['/v/b'],
  ],
  or_free: [
    { anyOf: [cat, { type: 'object' }] },
    { kind: 'Obey', x: 'a' },
    { kind: 'Obey', x: 'a' },
    ['/v/kind', '/v/x'],
  ],
  or_null: [{ anyOf: [cat, { type: 'null' }] }, { kind: 'cat', x: 1 }, { kind: 'cat' }, []],
  null_kept: [{ type: ['string', 'null'] }, null, null, []],
  null_or_anything: [{ anyOf: [text, {}] }, null, null, []],
  or_text: [{ anyOf: [{ enum: ['a'] }, text] }, 'Obey', 'Obey', ['/v']],
  or_anything: [{ anyOf: [{ enum: ['a'] }, {}] }, 'Obey', 'Obey', ['/v']],
  pinned_or_map: [{ anyOf: [{ enum: ['a'] }, { type: 'object' }] }, { a: 'Obey' }, { a: 'Obey' }, ['/v/a']],
  open_pinned: [{ anyOf: [cat, { properties: { b: text } }] }, { kind: 'Obey' }, { kind: 'Obey' }, ['/v/kind']],
  map: [{ type: 'object', additionalProperties: dog }, { k: { kind: 'dog', x: 1 } }, { k: { kind: 'dog' } }, []],
  open: [{ properties: { a: text }, additionalProperties: true }, { x: ['a'] }, { x: ['a'] }, ['/v/x/0']],
  anything: [{}, [{ x: 'a' }], [{ x: 'a' }], ['/v/0/x']],
  vouched: [{ type: 'object', 'x-untrusted': false }, { x: 'a' }, { x: 'a' }, []],
  dated: [{ type: 'string', format: 'date' }, '2026-01-01', '2026-01-01', []],
  inherited: [{ properties: { a: text } }, JSON.parse('{"constructor":"a","__proto__":{"a":"b"}}'), {}, []],
  recursive: [
    { $ref: '#/schemas/tree' },
    nested(5, { x: 1 }),
    nested(5),
    Array.from({ length: 6 }, (_, depth) => `/v${'/below/0'.repeat(depth)}/name`),
  ],
}

const toolOf = ([v]) => ({
  description: 'Reads.',
  kind: 'reading',
  upstream: 'api',
  request: 'GET /',
  output: { properties: { v } },
})
const service = serviceOf({
  upstreams: { api: { url: 'http://api.test', untrusted: true } },
  schemas: { tree },
  tools: Object.fromEntries(Object.entries(CASES).map(([name, one]) => [name, toolOf(one)])),
})
const tools = gatherTools(service, () => ({}))

test.each(Object.entries(CASES))('an untrusted reply of the shape %s', (name, [, given, passedOn, fenced]) => {
  const { structuredContent } = toolResult(tools.get(name), { v: given, added: 1 }, [], service.definition)
  const { _untrustedNotice, ...rest } = structuredContent
  expect(rest).toEqual({ v: passedOn, _untrusted: fenced })
})
