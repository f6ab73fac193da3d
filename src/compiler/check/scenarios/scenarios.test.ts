import { expect, test } from 'vitest'
import { compileDefinition } from '../../compile.js'
import { folderWith, PING, specWith } from '../../test-support/project.js'

// What is refused is in test-support/fixtures/mistakes. This is what must not be.
const STRING = { type: 'string' }
const TREE = { properties: { name: STRING, children: { type: 'array', items: { $ref: '#/schemas/tree' } } } }
const kind = (name, more) => ({ required: ['kind'], properties: { kind: { const: name }, ...more } })
const FIRST = { call: 'ping', keep: { text: '/text', count: '/count' } }

function compile(tool, step) {
  const ping = { ...PING, output: { properties: { text: STRING, count: { type: 'integer' } } } }
  const spec = specWith({ schemas: { tree: TREE }, tools: { ping, tool: { ...PING, ...tool } } })
  const scenarios = { one: [FIRST, { call: 'tool', ...step }] }
  const more = { scenarios: { two: [FIRST] } }
  const { contract } = compileDefinition(folderWith({ 'a.yaml': { ...spec, scenarios }, 'b.yaml': more })).documents
  expect(contract.scenarios).toEqual({ ...scenarios, ...more.scenarios })
}

test.each([
  ['a format, an enum and a length', { type: 'string', format: 'uuid', maxLength: 2, enum: ['a'] }, '{text}'],
  ['a sum', { type: 'number', minimum: 5 }, '{count + 1}'],
  ['a number within a text', STRING, 'Item {count}'],
  ['a time', { type: 'string', format: 'date-time' }, '{now - 2d}'],
  ['braces that are text', { const: '{text} { a } {}' }, '{{text}} { a } {}'],
  ['items that must differ', { type: 'array', uniqueItems: true, items: STRING }, ['{text}', '{text}']],
  ['one alternative', { anyOf: [{ type: 'integer' }, { type: 'null' }] }, '{count}'],
  ['the tag of a union', { oneOf: [kind('a', { a: STRING }), kind('b')] }, { kind: '{text}', a: 'x' }],
  ['a field of a union', { oneOf: [kind('a', { a: { type: 'integer' } }), kind('b')] }, { kind: 'a', a: '{count}' }],
  ['a free map', { type: 'object', additionalProperties: { type: 'integer' } }, { any: '{count}' }],
  ['a schema that takes anything', {}, { deep: [{ er: '{text}' }] }],
  [
    'a recursive schema',
    { $ref: '#/schemas/tree' },
    { children: [{ children: [{ children: [{ children: [{ name: '{text}' }] }] }] }] },
  ],
])('%s can be sent and expected', (_, field, value) => {
  const schema = { properties: { field } }
  compile({ input: schema, output: schema }, { with: { field: value }, expect: { '/field': value } })
})

test('any pointer leads into a tool without an output schema, and to the list of untrusted strings', () => {
  compile({}, { expect: { '': 'Done.', '/a/*/b': 1 } })
  compile(
    { output: { properties: { by: { ...STRING, 'x-untrusted': true } } } },
    { expect: { '/_untrusted': ['/by'] } },
  )
})

test('arguments that are meant to be invalid may be', () => {
  compile({}, { with: { extra: 1 }, refused: 'invalid_arguments' })
  compile({ input: { properties: { a: STRING } } }, { with: { a: '{count}' }, refused: 'invalid_arguments' })
})

test('a placeholder does not hide a mistake beside it', () => {
  const input = { required: ['b'], properties: { a: STRING, b: STRING } }
  expect(() => compile({ input, example: { b: '' } }, { with: { a: '{text}' } })).toThrow('b is required')
})
