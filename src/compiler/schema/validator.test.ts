import { Ajv2020 } from 'ajv/dist/2020.js'
import { fullFormats } from 'ajv-formats/dist/formats.js'
import fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { compileSchema } from './validator.js'

function problemsOf(schema, value) {
  const { validate } = compileSchema(schema, 'input')
  return validate(value) ? [] : validate.errors.map(({ keyword }) => keyword)
}

test('a value that is too large is checked no further, and its neighbours still are', () => {
  const properties = {
    text: { maxLength: 2, pattern: '^x$', format: 'email' },
    list: { maxItems: 1, uniqueItems: true, items: { type: 'string' } },
    map: { maxProperties: 1, additionalProperties: false },
    last: { type: 'string' },
  }
  const value = { text: 'abc', list: [1, 1], map: { a: 1, b: 2 }, last: 1 }
  expect(problemsOf({ properties }, value)).toEqual(['maxLength', 'maxItems', 'maxProperties', 'type'])
  expect(problemsOf({ properties }, { text: 'ab', list: [1] })).toEqual(['pattern', 'format', 'type'])
})

test('maxProperties in a branch leaves unevaluatedProperties working', () => {
  const allOf = [{ maxProperties: 1, patternProperties: { a: { type: 'number' } } }]
  const schema = { allOf, patternProperties: { b: { type: 'number' } }, unevaluatedProperties: false }
  expect(problemsOf(schema, { a: 1, b: 2 })).toEqual(['maxProperties'])
})

test('uniqueItems reads each item once', () => {
  let reads = 0
  const items = Array.from({ length: 500 }, (_, n) => ({
    get n() {
      reads++
      return n
    },
  }))
  expect([problemsOf({ uniqueItems: true }, items), reads]).toEqual([[], 500])
})

test.each([
  ['[{"a":1,"b":[2]},{"b":[2],"a":1.0}]', false],
  ['["__proto__","__proto__"]', false],
  ['[0,-0]', false],
  ['[1,"1",[1],{"1":1},null,"null",1e999,[],{},[[]],["a,b"],["a","b"],{"valueOf":1},{"valueOf":2}]', true],
])('the items of %s are unique: %s', (json, isUnique) => {
  expect(problemsOf({ uniqueItems: true }, JSON.parse(json))).toEqual(isUnique ? [] : ['uniqueItems'])
})

test('problems past a bound are counted and not kept, and a later alternative still clears them', () => {
  const lacking = { items: { required: ['a', 'b', 'c'] } }
  const items = Array(50_000).fill({})
  const { validate } = compileSchema(lacking, 'input')
  expect([validate(items), validate.errors.length, validate.errorCount]).toEqual([false, 20_000, 150_000])
  expect(problemsOf({ anyOf: [lacking, { type: 'array' }] }, items)).toEqual([])
  expect(problemsOf({ allOf: [lacking, { anyOf: [lacking, { type: 'array' }] }] }, items)).toHaveLength(20_000)
})

test.each(['input', 'output'])('a key is escaped once in an %s, however many problems lie below it', (role) => {
  const items = { anyOf: [{ type: 'string' }, { type: 'number' }] }
  const { validate } = compileSchema({ additionalProperties: { items } }, role)
  const replace = vi.spyOn(String.prototype, 'replace')
  validate({ first: Array(100).fill(1), 'a/~': [true] })
  const calls = replace.mock.calls.length
  replace.mockRestore()
  expect([calls, validate.errors[0].instancePath]).toEqual([4, '/a~1~0/0'])
})

test('the regex format refuses deep nesting unparsed, and is otherwise that of ajv-formats', () => {
  const { validate } = compileSchema({ format: 'regex' }, 'input')
  expect([64, 65].map((depth) => validate(`${'('.repeat(depth)}${')'.repeat(depth)}`))).toEqual([true, false])
  const text = fc.string({ unit: fc.constantFrom(...'()[]\\a*?Z1^'), maxLength: 7 })
  const agrees = (one) => validate(one) === fullFormats.regex(one)
  fc.assert(fc.property(text, agrees), { seed: 3, numRuns: 3000 })
})

test('validators give the verdicts of plain AJV', () => {
  const leaf = fc.constantFrom(
    ...[true, false, { type: 'string' }, { format: 'date' }, { maxLength: 1, pattern: '^(a+)+$' }],
    ...[{ type: 'array' }, { maxItems: 1 }, { uniqueItems: true }, { maxProperties: 1 }, { required: ['a'] }],
  )
  const { schema } = fc.letrec((tie) => {
    const [one, two] = [tie('schema'), fc.tuple(tie('schema'), tie('schema'))]
    const [keyed, named] = [fc.record({ '^a': one }), fc.record({ a: one })]
    const keyword = fc.oneof(
      ...['items', 'additionalProperties', 'not', 'if', 'else'].map((name) => fc.record({ [name]: one })),
      ...['anyOf', 'oneOf', 'allOf'].map((name) => fc.record({ [name]: two })),
      fc.record({ patternProperties: keyed }),
      fc.record({ properties: named }),
    )
    const several = fc.tuple(leaf, keyword, keyword).map((parts) => Object.assign({}, ...parts))
    return { schema: fc.oneof({ maxDepth: 2 }, leaf, { weight: 4, arbitrary: several }) }
  })
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(1, 'a', 'aa', '2030-01-31'),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom('a', 'ab', 'c'), tie('value'), { noNullPrototype: true }),
    ),
  }))
  const values = fc.sample(value, { seed: 4, numRuns: 80 })
  const agrees = (inner, role) => {
    const whole = { allOf: [inner], properties: { unsent: { format: 'date' } } }
    const plain = new Ajv2020({ meta: false, validateSchema: false, strict: false, formats: fullFormats }).compile(
      whole,
    )
    const { validate } = compileSchema(whole, role)
    expect(values.filter((one) => validate(one) !== plain(one))).toEqual([])
  }
  fc.assert(fc.property(schema, fc.constantFrom('input', 'output'), agrees), { seed: 5, numRuns: 80 })
})

test('multipleOf is decimal, at any size', () => {
  const { validate } = compileSchema({ multipleOf: 0.01 }, 'input')
  const property = fc.property(fc.bigInt({ min: -(10n ** 14n), max: 10n ** 14n }), fc.nat(11), (most, cut) => {
    const cents = most / 10n ** BigInt(cut)
    expect([validate(Number(`${cents}e-2`)), validate(Number(`${cents}1e-3`))]).toEqual([true, false])
  })
  fc.assert(property, { seed: 1, numRuns: 5000 })
  expect([111848.18, 0.1 + 0.2, 1e300].map((value) => validate(value))).toEqual([true, true, true])
  expect([2 ** 53 - 2, 2 ** 53 - 1].map((value) => problemsOf({ multipleOf: 3 }, value))).toEqual([[], ['multipleOf']])
})

test('a pattern that needs a table can be in two parts of a recursive schema', () => {
  const name = { type: 'string', pattern: '^(a+)+$' }
  const part = { properties: { name, next: { $ref: '#/$defs/Part' } } }
  const schema = { ...part, $defs: { Part: part } }
  expect(problemsOf(schema, { name: 'a', next: { name: 'aa' } })).toEqual([])
  expect(problemsOf(schema, { name: 'a', next: { name: 'b' } })).toEqual(['pattern'])
})
