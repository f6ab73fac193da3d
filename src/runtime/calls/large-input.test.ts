import { expect, test, vi } from 'vitest'
import { compileSchema } from '../../compiler/schema/validator.js'
import { useOwnService } from '../../test-support/own-service.js'
import { schemasIn } from '../schemas-at.js'
import { fitDates } from './dates.js'
import { validateWithRepairs } from './repair.js'

const listOf = (items, more) => ({ type: 'array', items, ...more })
const SLUG = { type: 'string', pattern: '^([a-z0-9]+-?)+$' }
const NUMBERS = listOf({ type: 'integer' })

const server = useOwnService({
  tools: {
    take: {
      kind: 'reading',
      input: {
        properties: {
          slug: SLUG,
          short: { ...SLUG, maxLength: 20 },
          few: listOf({ type: 'object' }, { maxItems: 20, uniqueItems: true }),
          numbers: NUMBERS,
          byName: { type: 'object', additionalProperties: NUMBERS },
        },
      },
      handler: ({ numbers = [] }) => String(numbers.reduce((sum, number) => sum + number, 0)),
    },
    echo: {
      kind: 'reading',
      input: { properties: { slug: { type: 'string' }, byName: { type: 'object' } } },
      output: {
        properties: {
          slug: SLUG,
          byName: { type: 'object', additionalProperties: listOf({ type: 'string', 'x-untrusted': true }) },
        },
      },
      handler: (input) => input,
    },
  },
})
const call = async (tool, input) => (await server.caller()).call(tool, input)
const LONG_KEY = '~'.repeat(120_000)

test.each([
  ['short must have a length of at most 20.', { short: `${'a'.repeat(44)}!` }],
  ['slug must match the pattern', { slug: `${'a'.repeat(250_000)}!` }],
  ['few must have 20 or fewer items.', { few: Array.from({ length: 18_000 }, (_, n) => ({ n })) }],
  ['numbers[3] must be a whole number; and 39996 more.', { numbers: Array(40_000).fill('x') }],
  ['[3] must be a whole number; and 29996 more.', { byName: { [LONG_KEY]: Array(30_000).fill('x') } }],
])('a large mistake gets a short answer: %s', async (problem, input) => {
  const { sentence } = await call('take', input)
  expect(sentence).toContain(problem)
  expect(sentence.length).toBeLessThan(500)
})

test('a body full of quoted numbers is still repaired', async () => {
  expect((await call('take', { numbers: Array(60_000).fill('1') })).sentence).toBe('60000')
})

test("an output that echoes a caller's text is checked in one pass, and does not swell", async () => {
  expect((await call('echo', { slug: `${'a'.repeat(250_000)}!` })).code).toBe('internal')
  expect((await call('echo', { byName: { [LONG_KEY]: Array(30_000).fill('') } })).code).toBe('internal')
  expect(server.logged.join()).toContain('Keep long text out of its keys')
})

function counted(schema, role) {
  const { validate } = compileSchema(schema, role)
  const counter = (value) => {
    counter.runs++
    const isValid = validate(value)
    counter.errors = validate.errors
    return isValid
  }
  return Object.assign(counter, { runs: 0, schemasAt: schemasIn(schema) })
}

test.each(['x', '[x]'])('strings such as %s cost repair a bounded number of exceptions', (text) => {
  const validate = counted({ properties: { rows: listOf({ type: 'array' }) } }, 'input')
  const parse = vi.spyOn(JSON, 'parse')
  const isValid = validateWithRepairs({ rows: Array(5000).fill(text) }, validate, validate.schemasAt, 9)
  const parses = parse.mock.calls.length
  parse.mockRestore()
  expect([isValid, validate.runs]).toEqual([false, 1])
  expect(parses).toBeLessThanOrEqual(100)
})

test('repair takes a bounded number of rounds, however many problems each item has', () => {
  const anyOf = Array.from({ length: 30 }, (_, minimum) => ({ type: 'integer', minimum }))
  const validate = counted({ properties: { rows: listOf({ anyOf }) } }, 'input')
  validateWithRepairs({ rows: Array(20_000).fill('1') }, validate, validate.schemasAt, 9)
  expect(validate.runs).toBeLessThanOrEqual(6)
})

test('dates among alternatives are fitted together', () => {
  const entry = (kind, format) => ({ properties: { kind: { const: kind }, at: { type: 'string', format } } })
  const rows = { anyOf: [{ type: 'null' }, listOf({ oneOf: [entry(0, 'date'), entry(1, 'date-time')] })] }
  const schema = { properties: { rows } }
  const at = '2030-01-31T00:00:00.000Z'
  const output = { rows: Array.from({ length: 1000 }, (_, index) => ({ kind: index % 2, at })) }
  const validate = counted(schema, 'output')
  expect([fitDates(output, schema, validate), validate.runs]).toEqual([true, 2])
  expect(output.rows.slice(-2).map((row) => row.at)).toEqual(['2030-01-31', at])
})
