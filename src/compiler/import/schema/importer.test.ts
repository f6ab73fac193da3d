import { expect, test } from 'vitest'
import { closeObjects } from '../../schema/close.js'
import { compileSchema } from '../../schema/validator.js'
import { exampleFor } from './example.js'
import { resolverFor } from './flatten.js'
import { importSchema, SchemaImporter } from './importer.js'

const text = { type: 'string' }
const part = (name) => ({ $ref: `#/$defs/${name}` })
const field = (role, schema, $defs) => importSchema({ properties: { it: schema }, $defs }, role).properties.it
const takes = (schema, value) => compileSchema(closeObjects(schema), 'output').validate(value)

test.each([
  [
    { type: 'string', maxLength: '200' },
    { type: 'string', maxLength: 200 },
  ],
  [
    { type: 'string', nullable: true, enum: ['a', 1, 'a'] },
    { type: ['string', 'null'], enum: ['a', '1', null] },
  ],
  [
    { type: 'integer', minimum: 0, exclusiveMinimum: true, maximum: 2 ** 63 },
    { type: 'integer', exclusiveMinimum: 0 },
  ],
  [
    { type: 'boolean', default: false },
    { type: 'boolean', description: 'Default: false.' },
  ],
  [
    { type: 'string', format: 'phone' },
    { type: 'string', description: 'It is in the phone format.' },
  ],
  [
    { type: 'string', pattern: '(?i)a' },
    { type: 'string', description: expect.stringContaining('`(?i)a`') },
  ],
  [
    { type: 'string', pattern: '^(a*)*\\1b$' },
    { type: 'string', description: expect.stringContaining('must match') },
  ],
  [{ type: 'string', minLength: 5, maxLength: 2, example: 7, 'x-mcp-header': 'a', xml: {} }, text],
  [{ anyOf: [{ type: 'string', maxLength: 3 }, { type: 'null' }] }, { type: ['string', 'null'], maxLength: 3 }],
  [{ oneOf: [{ const: 'a' }, { const: 'b' }] }, { type: 'string', enum: ['a', 'b'] }],
  [{ oneOf: [text, { type: 'integer' }] }, { anyOf: [text, { type: 'integer' }] }],
  [{ allOf: [{ type: 'number' }, { type: 'integer', minimum: 1 }] }, { type: 'integer', minimum: 1 }],
  [{ type: 'Strnig', properties: 5, required: 'a', items: 3 }, { type: 'array' }],
  [
    { allOf: [{ properties: { a: { ...text, readOnly: true } } }, { properties: { b: text }, required: ['a', 'b'] }] },
    { type: 'object', required: ['b'], properties: { b: text } },
  ],
])('an input keeps the rules that can be enforced: %j', (written, expected) => {
  expect(field('input', written)).toEqual(expected)
})

test.each([{ prefixItems: [{ type: 'integer' }, text] }, { items: [{ type: 'integer' }, text], minItems: 2 }])(
  'the tuple %j keeps its types, and so does its example',
  (tuple) => {
    const input = importSchema({ required: ['it'], properties: { it: { type: 'array', ...tuple } } }, 'input')
    expect(input.properties.it.prefixItems).toEqual([{ type: 'integer' }, text])
    expect(exampleFor(input, {})).toEqual({ it: [1, 'example'] })
  },
)

test('an output keeps only shapes and types', () => {
  const properties = {
    a: { type: 'string', enum: ['x'], format: 'uuid', maxLength: 1 },
    b: { ...text, writeOnly: true },
  }
  const written = { required: ['a', 'b'], properties, additionalProperties: false }
  expect(importSchema(written, 'output')).toEqual({ type: 'object', properties: { a: text } })
})

const Pet = { discriminator: { propertyName: 'kind' }, properties: { kind: text } }
const Cat = { allOf: [part('Pet'), { properties: { lives: { type: 'integer' } } }] }
test.each([
  ['a subtype', part('Pet'), { kind: 'Cat', lives: 9 }],
  ['a map with some fields listed', { properties: { a: text }, additionalProperties: {} }, { a: 'x', b: 1 }],
  ['fields by pattern', { properties: { a: text }, patternProperties: { '^x': text } }, { x1: 'x' }],
  [
    'alternatives that overlap',
    { oneOf: [part('Cat'), { properties: { lives: text, b: text } }] },
    { lives: 'x', b: 'x' },
  ],
  ['an alternative that is free', { anyOf: [part('Cat'), { type: 'object' }] }, { other: 1, lives: 'many' }],
  ['an alternative that is a map', { anyOf: [part('Cat'), { additionalProperties: text }] }, { lives: 'many' }],
  ['a conditional field', { properties: { a: text }, if: {}, else: { properties: { b: text } } }, { b: 'x' }],
])('%s has room in an output', (_, written, value) => {
  expect(takes(field('output', written, { Pet, Cat }), value)).toBe(true)
})

test('a base that names its subtypes gives the fields of them all, whichever is read first', () => {
  const $defs = {
    Pet: { properties: { kind: text }, oneOf: [part('Cat'), part('Dog')] },
    Cat: { allOf: [part('Pet'), { properties: { lives: text } }] },
    Dog: { allOf: [part('Pet'), { properties: { bark: text } }] },
  }
  const schema = importSchema({ properties: { cat: part('Cat'), pet: part('Pet') }, $defs }, 'output')
  expect(takes(schema, { cat: { kind: 'x', lives: 'x' }, pet: { kind: 'x', lives: 'x', bark: 'x' } })).toBe(true)
})

test('a schema that would be vast once inlined is cut, and what lies deeper takes anything', () => {
  const level = (at) => [
    `L${at}`,
    { properties: { a: part(`L${at + 1}`), b: part(`L${at + 1}`), c: part(`L${at + 1}`) } },
  ]
  const $defs = Object.fromEntries(Array.from({ length: 60 }, (_, at) => level(at)))
  const importer = new SchemaImporter(resolverFor({ $defs }))
  expect(importer.root(part('L0'), 'output')).toEqual({ $ref: '#/schemas/L0.4' })
  expect(importer.shared['L3.1'].properties.a).toEqual({ type: 'object' })
})

test('references that go round and round end', () => {
  expect(field('input', part('A'), { A: part('B'), B: { allOf: [part('A')] } })).toEqual({})
})

test.each([
  { type: 'string', pattern: '^AC[0-9a-fA-F]{32}$' },
  { type: 'string', pattern: '^(\\+\\d+|[^\\s@]+@x)$', minLength: 12 },
  { type: 'string', pattern: '^(a+)+$', example: `${'a'.repeat(99)}!` },
  { type: 'string', format: 'date-time', example: 'yesterday' },
  { type: 'number', exclusiveMinimum: 0, exclusiveMaximum: 1 },
  { type: 'integer', minimum: 11, multipleOf: 5 },
  { type: 'array', minItems: 3, uniqueItems: true, items: text },
  { properties: { a: { type: 'string', format: 'email' } }, required: ['a'], example: { a: 1, b: 2 } },
])('an example is made that fits %j', (it) => {
  const input = importSchema({ required: ['it'], properties: { it } }, 'input')
  expect(takes(input, exampleFor(input, {}))).toBe(true)
})
