import { AjvJsonSchemaValidator as ValidatorV2 } from '@modelcontextprotocol/client/validators/ajv'
import { AjvJsonSchemaValidator as ValidatorV1 } from '@modelcontextprotocol/sdk/validation/ajv'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { compileDefinition } from '../compile.js'
import { fixture, PING, specFolder } from '../test-support/project.js'
import { closeObjects } from './close.js'
import { portableSchema } from './portable.js'
import { compileSchema } from './validator.js'

const STRING = { type: 'string' }
const accepts = (schema, value) => compileSchema(schema, 'output').validate(value)

describe('closing', () => {
  const base = { type: 'object', properties: { a: STRING } }
  const more = { properties: { b: STRING } }
  test.each([
    ['a plain object', base, { a: 'x' }, { a: 'x', z: 1 }],
    ['items', { items: base }, [{ a: 'x' }], [{ z: 1 }]],
    ['parts that add up', { allOf: [base, more] }, { a: 'x', b: 'y' }, { a: 'x', z: 1 }],
    ['alternatives', { anyOf: [base, more] }, { b: 'y' }, { a: 'x', b: 'y' }],
    ['alternatives beside fields', { ...base, anyOf: [more] }, { a: 'x', b: 'y' }, { z: 1 }],
    ['a field of an alternative that does not apply', { ...base, anyOf: [more, base] }, { b: 'y' }, { b: 1 }],
    ['a condition', { ...base, if: { properties: { a: { const: 'x' } } }, else: more }, { a: 'y', b: 'y' }, { z: 1 }],
    [
      'a field that a branch refines',
      { properties: { c: base }, allOf: [{ properties: { c: { properties: {} } } }] },
      { c: { a: 'x' } },
      { c: { z: 1 } },
    ],
    ['not what says otherwise', { ...base, additionalProperties: STRING }, { z: 'x' }, { z: 1 }],
  ])('%s', (_, schema, good, bad) => {
    expect([good, bad].map((value) => accepts(closeObjects(schema), value))).toEqual([true, false])
  })
})

describe('what is published', () => {
  test.each([
    [{ type: ['string', 'null'], maxLength: 2 }, { anyOf: [{ type: 'string', maxLength: 2 }, { type: 'null' }] }],
    [
      { type: 'string', pattern: '^(?!x)' },
      { ...STRING, description: 'It must match the regular expression `^(?!x)`.' },
    ],
    [{ type: 'array' }, { type: 'array', items: {} }],
    [{ type: 'object' }, { type: 'object', properties: {} }],
    [{ properties: { a: true } }, { type: 'object', properties: { a: {} }, additionalProperties: false }],
    [
      { type: 'array', prefixItems: [STRING, STRING], items: false },
      { type: 'array', items: STRING, maxItems: 2 },
    ],
    [{ oneOf: [STRING, { const: 1 }] }, { anyOf: [STRING, { type: 'number', description: 'It must be 1.' }] }],
  ])('for %j', (field, published) => {
    const { listing } = compileDefinition(
      specFolder({ tools: { ping: { ...PING, input: { properties: { field } } } } }),
    )
    expect(listing[0].inputSchema.properties.field).toEqual(published)
  })

  test('has a plain root and no references, while the contract keeps the full input', () => {
    const { listing, documents } = compileDefinition(fixture('awkward'))
    const { inputSchema, outputSchema } = listing.find(({ name }) => name === 'shapes')
    expect(JSON.stringify([inputSchema, outputSchema])).not.toMatch(/\$ref|\$defs|oneOf|allOf|prefixItems/)
    expect(Object.keys(outputSchema.properties)).toEqual(['found', 'missing'])
    expect(inputSchema.properties.extended.required).toEqual(['id'])
    expect(documents.contract.tools.shapes.input.oneOf).toHaveLength(2)
  })

  test('lets both SDKs take a null, a new field and _untrusted, and still catch a wrong type', () => {
    const { outputSchema } = compileDefinition(fixture('notes')).listing.find(({ name }) => name === 'get_note')
    for (const Validator of [ValidatorV1, ValidatorV2]) {
      const validate = new Validator().getValidator(outputSchema)
      expect(validate({ text: 'a', editedAt: null, added: 1, _untrusted: ['/text'] }).valid).toBe(true)
      expect(validate({ text: 'a', editedAt: 1 }).valid).toBe(false)
    }
  })

  test('accepts whatever the full schema does', () => {
    const leaf = fc.constantFrom(
      true,
      STRING,
      { type: ['integer', 'null'] },
      { enum: ['a', 1, null] },
      { const: 'a' },
      { required: ['a'] },
    )
    const { schema } = fc.letrec((tie) => {
      const child = tie('schema')
      const list = fc.array(child, { minLength: 1, maxLength: 2 })
      const fields = fc.dictionary(fc.constantFrom('a', 'b'), child, { noNullPrototype: true })
      const some = (shape) => fc.record(shape, { requiredKeys: [], noNullPrototype: true })
      const object = some({
        type: fc.constant('object'),
        properties: fields,
        additionalProperties: child,
        anyOf: list,
        allOf: list,
      })
      const array = some({ type: fc.constant('array'), items: fc.oneof(child, fc.constant(false)), prefixItems: list })
      const choice = some({ oneOf: list, allOf: list, patternProperties: fields, else: child, if: leaf })
      return { schema: fc.oneof({ maxDepth: 2 }, leaf, object, array, choice) }
    })
    const scalars = ['a', 'b', 1, null]
    const containers = (items) =>
      items.flatMap((one) => [[one], [one, 'a'], [1, one], { a: one }, { b: one }, { a: 'a', b: one }])
    const values = [...scalars, {}, [], ...containers([...scalars, {}, ...containers(scalars)])]
    const property = fc.property(schema, fc.boolean(), (written, open) => {
      const full = closeObjects(written === true ? {} : written)
      const enforced = compileSchema(full, 'output').validate
      const published = new ValidatorV1().getValidator(portableSchema(full, { open }))
      expect(values.filter((value) => enforced(value) && !published(value).valid)).toEqual([])
    })
    fc.assert(property, { seed: 1, numRuns: 300 })
  })
})

test('trying tags first changes no verdict', () => {
  const tag = fc.constantFrom({ const: 'a' }, { const: 'b' }, { enum: ['a', 1] }, { enum: [null] }, STRING)
  const some = (shape) => fc.record(shape, { requiredKeys: [], noNullPrototype: true })
  const { choice } = fc.letrec((tie) => ({
    form: some({
      type: fc.constantFrom('object', 'string'),
      required: fc.subarray(['t', 'u']),
      properties: some({ t: tag, u: fc.oneof({ maxDepth: 1 }, tag, tie('choice')) }),
      additionalProperties: fc.boolean(),
    }),
    choice: fc
      .tuple(fc.constantFrom('anyOf', 'oneOf'), fc.array(tie('form'), { minLength: 2, maxLength: 3 }))
      .map(([keyword, forms]) => ({ [keyword]: forms })),
  }))
  const scalars = ['a', 'b', 1, null]
  const values = [
    ...scalars,
    {},
    ...scalars.flatMap((t) => [{ t }, { u: t }, ...[...scalars, { t }].map((u) => ({ t, u }))]),
  ]
  const property = fc.property(choice, (schema) => {
    const [tagged, plain] = ['input', 'output'].map((role) => compileSchema(schema, role).validate)
    expect(values.filter((value) => tagged(value))).toEqual(values.filter((value) => plain(value)))
  })
  fc.assert(property, { seed: 1, numRuns: 100 })
})

describe('portable: false', () => {
  const input = {
    $defs: { word: { $anchor: 'word', type: 'string' } },
    properties: { a: { $ref: '#/$defs/word' }, b: { $ref: '#/$defs/word' } },
    dependentRequired: { a: ['b'] },
  }
  const compile = (tool, sections = {}) =>
    compileDefinition(specFolder({ tools: { ping: { ...PING, portable: false, ...tool } }, ...sections }))

  test('lists the input as written, with the fields of a paid tool', () => {
    expect(compile({ input }).listing[0].inputSchema).toEqual({ ...input, type: 'object' })
    expect(compile({ input, kind: 'acting', paid: { exampleCost: 1 } }).listing[0].inputSchema).toMatchObject({
      ...input,
      required: ['maxCredits'],
    })
  })

  test('refuses what no client could read', () => {
    const shared = { properties: { a: { $ref: '#/schemas/word' } } }
    expect(() => compile({ input: shared }, { schemas: { word: STRING } })).toThrow(/Move that schema to \$defs/)
    expect(() => compile({ input: { properties: { a: true } } })).toThrow(/Write \{\} for true/)
  })
})
