import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { compileModel } from '../compile.js'
import { compareSchemas } from '../diff/schemas.js'
import { compareTools } from '../diff/tools.js'
import { declareTypes } from '../emit/types.js'
import { PING, specFolder } from '../test-support/project.js'

const STRING = { type: 'string' }
const NULL = { type: 'null' }
const ref = (name) => ({ $ref: `#/$defs/${name}` })
const listOf = (items) => ({ type: 'array', items })

/** A tool whose input has this one field. */
function compiled(field, $defs = {}, tool = {}) {
  const warnings = []
  const ping = { ...PING, input: { properties: { field }, $defs }, ...tool }
  const { tools, rules } = compileModel(specFolder({ tools: { ping }, resources: { note: {} } }), {
    warn: ({ message }) => warnings.push(message),
  })
  const [{ input, inputValidator }] = tools
  return {
    input,
    warnings,
    validate: inputValidator.validate,
    takes: (value) => inputValidator.validate({ field: structuredClone(value) }),
    listed: rules.listing[0].inputSchema.properties.field,
  }
}

describe('a schema that another tool wrote', () => {
  const $defs = {
    Animal: { type: 'object', properties: { t: STRING } },
    Hen: { allOf: [ref('Animal'), { properties: { eggs: { type: 'integer' } } }] },
    Cow: { allOf: [ref('Animal')] },
    colour: { ...STRING, enum: ['red'] },
    cat: { type: 'object', required: ['kind'], properties: { kind: { const: 'cat' }, lives: { type: 'integer' } } },
    dog: { type: 'object', required: ['kind'], properties: { kind: { const: 'dog' } } },
  }
  const discriminator = { propertyName: 'kind', mapping: { cat: '#/$defs/cat', dog: '#/$defs/dog' } }

  test.each([
    [{ ...STRING, nullable: true }, ['a', null], [1]],
    [{ ...STRING, nullable: false }, ['a'], [null]],
    [{ ...STRING, enum: ['a'], nullable: true }, ['a', null], ['b']],
    [{ ...ref('colour'), nullable: true }, ['red', null], ['b']],
    [{ allOf: [ref('dog')], nullable: true }, [{ kind: 'dog' }, null], [{ kind: 'dog', z: 1 }]],
    [{ properties: { a: STRING }, nullable: true }, [{}, null], ['a', { z: 1 }]],
    [{ oneOf: [ref('cat'), ref('dog')], discriminator }, [{ kind: 'cat', lives: 9 }], [{ kind: 'dog', lives: 9 }]],
    [
      { oneOf: [ref('Hen'), ref('Cow')], discriminator: { propertyName: 't' } },
      [{ t: 'Hen' }],
      [{ t: 'Cow', eggs: 1 }, { t: 'x' }],
    ],
    [
      { oneOf: [ref('Hen'), ref('Cow')], discriminator: { propertyName: 't', mapping: { moo: 'Cow' } } },
      [{ t: 'moo' }],
      [{ t: 'Cow' }],
    ],
    [{ type: 'number', minimum: 0, exclusiveMinimum: true, maximum: 1, exclusiveMaximum: false }, [1], [0, 2]],
    [
      { type: 'array', items: [STRING, NULL], additionalItems: false },
      [['a', null]],
      [
        ['a', 'b'],
        ['a', null, 1],
      ],
    ],
    [{ ...STRING, pattern: '^a\\-[b\\-d]\\_\\\\-$' }, ['a--_\\-'], ['a-c_\\-']],
    [{ ...STRING, example: 'a', xml: { name: 'a' }, externalDocs: { url: 'https://example.com' } }, ['a'], [1]],
    [{ type: 'object', properties: {} }, [{ any: { thing: 1 } }], ['a']],
    [listOf({ anyOf: [{ type: 'object', properties: {}, required: ['a'] }, NULL] }), [[{ a: 1, b: 2 }]], [[{}]]],
    [{ type: 'object', properties: {}, additionalProperties: false }, [{}], [{ a: 1 }]],
    [{ anyOf: [{ not: {} }, STRING] }, ['a'], [1, null]],
    [
      { properties: { a: listOf({ anyOf: [STRING] }), b: { $ref: '#/properties/field/properties/a/items/anyOf/0' } } },
      [{ b: 'a' }],
      [{ b: 1 }],
    ],
  ])('%j', (field, good, bad) => {
    const { takes, warnings } = compiled(field, $defs)
    expect([good.filter(takes), bad.filter(takes), warnings]).toEqual([good, [], []])
  })

  test.each([
    [STRING, {}],
    [ref('colour'), {}],
    [{ allOf: [ref('cat')] }, {}],
    [{ enum: [1] }, {}],
    [{ anyOf: [STRING, NULL] }, { field: null }],
    [{ ...STRING, nullable: true }, { field: null }],
  ])('%j with default: null fills in %j', (field, filled) => {
    const { validate, listed } = compiled({ ...field, default: null }, $defs)
    const input = {}
    expect([validate(input), input, listed.default]).toEqual([true, filled, filled.field])
  })

  test('an empty list of fields at the root still means no arguments', () => {
    expect(compiled({}, {}, { input: { type: 'object', properties: {} } }).validate({ a: 1 })).toBe(false)
  })

  test('an alternative that nothing fits is not listed', () => {
    const optional = { anyOf: [{ not: {} }, { ...STRING, maxLength: 5 }] }
    expect(compiled({ ...optional, description: 'A.' }).listed).toEqual({ ...STRING, maxLength: 5, description: 'A.' })
    expect(compiled({ anyOf: [optional, NULL] }).listed).toEqual({ anyOf: [{ ...STRING, maxLength: 5 }, NULL] })
  })

  test('an unknown format is told to the agent, and its author is warned', () => {
    const { listed, warnings, takes } = compiled({ ...STRING, format: 'datetime', description: 'When' })
    expect([listed, takes('soon')]).toEqual([{ ...STRING, description: 'When. It is in the datetime format.' }, true])
    expect(warnings).toEqual([expect.stringMatching(/field\.format is not a format .* Did you mean date-time\?$/)])
  })

  test('has the types that it describes', async () => {
    const properties = {
      any: { description: 'Anything.' },
      many: listOf({ description: 'Anything.' }),
      map: { type: 'object', properties: {} },
      maybe: { anyOf: [{ not: {} }, STRING] },
      tree: ref('node'),
    }
    const node = { required: ['name'], properties: { name: STRING, next: { anyOf: [ref('node'), NULL] } } }
    const code = await declareTypes({ Input: compiled({ properties }, { node }).input })
    expect(code.replace(/\/\*.*?\*\//gs, '').replace(/\s+/g, ' ')).toBe(
      'export interface Input { field?: { any?: unknown many?: unknown[] map?: { [k: string]: unknown } maybe?: string ' +
        'tree?: InputNode } } export interface InputNode { name: string next?: InputNode | null }',
    )
  })
})

describe('a rule that some client rejects', () => {
  test.each([
    [{ type: 'integer', exclusiveMinimum: 0 }, { minimum: 1 }, 'It must be more than 0.', 1, 0],
    [{ type: 'number', exclusiveMaximum: 1, maximum: 5 }, { maximum: 1 }, 'It must be less than 1.', 0.5, 1],
    [{ type: 'number', multipleOf: 0.01 }, {}, 'It must be a multiple of 0.01.', 0.07, 0.075],
    [{ type: 'integer', enum: [1, 5] }, {}, 'It must be one of 1, 5.', 5, 2],
    [{ type: 'integer', anyOf: [{ const: 1 }, { const: 5 }] }, {}, 'It must be one of 1, 5.', 5, 2],
    [{ type: 'boolean', const: true }, {}, 'It must be true.', true, false],
    [{ ...STRING, enum: ['', 'a'] }, {}, 'It must be one of "", "a".', '', 'b'],
    [{ ...STRING, pattern: '^\\p{L}+$' }, {}, 'It must match the regular expression `^\\p{L}+$`.', 'é', '1'],
    [{ ...STRING, format: 'uri' }, {}, 'It must be in the uri format.', 'https://example.com', 'no uri'],
  ])('%j is enforced, and listed in words', (field, kept, sentence, good, bad) => {
    const form = { type: field.type, ...kept }
    const { listed, takes } = compiled({ ...field, description: 'A field' })
    expect([listed, takes(good), takes(bad)]).toEqual([{ ...form, description: `A field. ${sentence}` }, true, false])
    expect(compiled(listOf({ anyOf: [field, NULL] })).listed.items).toEqual({
      anyOf: [form, NULL],
      description: sentence,
    })
  })

  test('leaves the listing of an output too, and stays in the contract', () => {
    const link = { ...STRING, format: 'uri' }
    const { rules, tools } = compileModel(
      specFolder({ tools: { ping: { ...PING, output: { properties: { link } } } } }),
    )
    expect(rules.listing[0].outputSchema.properties.link).not.toHaveProperty('format')
    expect(tools[0].published.output.properties.link).toEqual(link)
  })
})

describe('a recursive schema', () => {
  const nested = (depth, wrap, leaf) => (depth === 0 ? leaf : wrap(nested(depth - 1, wrap, leaf)))
  const node = { type: 'object', properties: { name: STRING, children: listOf(ref('node')) } }
  const withChild = (child) => ({ children: [child] })
  const Filter = z.union([z.strictObject({ is: z.string() }), z.strictObject({ and: z.array(z.lazy(() => Filter)) })])
  const fromZod = z.toJSONSchema(z.object({ field: Filter.optional(), json: z.json().optional() }))

  test.each([
    ['a tree', ref('node'), { node }, withChild, { name: 'a' }, { nmae: 'a' }],
    ['through the root', listOf({ $ref: '#' }), {}, (field) => [{ field }], [], [{ z: 1 }]],
    ['a union from Zod', fromZod.properties.field, fromZod.$defs, (one) => ({ and: [one] }), { is: 'a' }, { is: 1 }],
    [
      'two that refer to each other',
      ref('a'),
      { a: { properties: { b: { allOf: [ref('b')], nullable: true } } }, b: { properties: { a: ref('a') } } },
      (a) => ({ b: { a } }),
      { b: null },
      { b: { b: {} } },
    ],
    [
      'one that extends itself',
      ref('node'),
      { node: { properties: { children: listOf({ allOf: [ref('node'), { properties: { rank: STRING } }] }) } } },
      withChild,
      { rank: 'a' },
      { rank: 'a', z: 1 },
    ],
  ])('%s is enforced at any depth, and listed without references', (_name, field, $defs, wrap, good, bad) => {
    const { takes, listed } = compiled(field, $defs)
    for (const depth of [1, 2, 20]) {
      expect([takes(nested(depth, wrap, good)), takes(nested(depth, wrap, bad))]).toEqual([true, false])
    }
    expect(JSON.stringify(listed)).not.toContain('$ref')
  })

  test('is listed to three levels, and says that it goes on', () => {
    const below = (schema) => schema.properties.children.items
    expect(nested(3, below, compiled(ref('node'), { node }).listed)).toEqual({
      type: 'object',
      properties: {},
      description: 'It repeats a form that is described above, to any depth.',
    })
  })

  test('fills in no default for an alternative that is not the one meant', () => {
    const group = {
      required: ['of'],
      properties: { op: { ...STRING, default: 'and' }, of: listOf({ anyOf: [ref('group'), ref('leaf')] }) },
    }
    const input = { field: { of: [{ is: 'a' }] } }
    expect(compiled(ref('group'), { group, leaf: { properties: { is: STRING } } }).validate(input)).toBe(true)
    expect(input).toEqual({ field: { op: 'and', of: [{ is: 'a' }] } })
  })

  test('reads a value no more often, however deep it lies', () => {
    const form = (kind) => ({ properties: { next: ref('node'), kind: { pattern: kind } } })
    const { validate } = compiled(ref('node'), { node: { oneOf: [form('a'), form('b')] } })
    let reads = 0
    const leaf = Object.defineProperty({}, 'kind', { enumerable: true, get: () => `c${reads++}` })
    expect(validate({ field: nested(18, (next) => ({ kind: 'b', next }), leaf) })).toBe(false)
    expect(validate.errors.length).toBeLessThan(60)
    const atDepth = reads
    reads = 0
    validate({ field: { kind: 'b', next: leaf } })
    expect(atDepth).toBe(reads)
  })

  test.each([
    [{ a: ref('a') }],
    [{ a: { anyOf: [STRING, ref('b')] }, b: { allOf: [ref('a')] } }],
    [{ a: { anyOf: [listOf(ref('a')), listOf(ref('b')), ref('b')] }, b: { anyOf: [listOf(ref('b')), ref('a')] } }],
    [{ a: { anyOf: [listOf(ref('b')), ref('b')] }, b: { anyOf: [listOf(ref('b')), { not: ref('a') }] } }],
  ])('%j never ends, and is a mistake', ($defs) => {
    expect(() => compiled(ref('a'), $defs)).toThrow('leads back to itself without going into a field or an item')
  })

  test('cannot have its ids checked by a pointer, and its author is told', () => {
    const $defs = { node: { properties: { noteId: STRING, children: listOf(ref('node')) } } }
    expect(compiled(ref('node'), $defs).warnings).toEqual([expect.stringContaining('No pointer covers every level')])
    const tool = { ids: { '/field/noteId': 'note' }, example: { field: { noteId: 'a' } } }
    expect(() => compiled(ref('node'), $defs, tool)).toThrow('leads into a recursive schema')
  })

  test('may be renamed without a change to report', () => {
    const contractWith = (name) => {
      const { input } = compiled(ref(name), { [name]: { properties: { children: listOf(ref(name)) } } })
      return { tools: { ping: { input } } }
    }
    expect(compareTools(contractWith('node'), contractWith('item'))).toEqual([])
  })

  test('cannot be listed as written in a paid tool, if it refers to its root', () => {
    const tool = { kind: 'acting', paid: { exampleCost: 1 }, portable: false }
    expect(() => compiled({ $ref: '#' }, {}, tool)).toThrow('leaves no place to list maxCredits')
  })

  test('is compared part by part', () => {
    const inputWith = (name) => compiled(ref('node'), { node: { properties: { ...node.properties, name } } }).input
    const effects = (name) => compareSchemas(inputWith(STRING), inputWith(name), '').map(({ effect }) => effect)
    expect(
      [
        { ...STRING, description: 'New.' },
        { ...STRING, maxLength: 5 },
      ].map(effects),
    ).toEqual([['harmless'], ['narrowed']])
  })
})
