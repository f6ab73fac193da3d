import { Ajv2020 } from 'ajv/dist/2020.js'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Pieces } from './pieces.js'
import { compileSchema, writeSchema } from './validator.js'

const FIELDS = Object.fromEntries([...'abcdefghij'].map((name) => [name, { type: 'string' }]))
const object = (properties, more) => ({ type: 'object', properties: { ...FIELDS, ...properties }, ...more })
const user = object({ age: { type: 'integer' } }, { required: ['a'], additionalProperties: false })
const team = object({ lead: user, members: { type: 'array', items: user } })
const whole = object({
  team,
  either: { anyOf: [user, team, { type: 'null' }] },
  byName: { additionalProperties: team },
})
const piecesIn = ({ declarations }) => declarations.filter((code) => code.startsWith('const piece_'))

test('outputs share the validator of an object, whatever each says of it', () => {
  const pieces = new Pieces()
  const first = piecesIn(writeSchema(object({ owner: user }), 'output', pieces))
  const second = piecesIn(writeSchema(object({ author: { ...user, description: 'Who wrote it.' } }), 'output', pieces))
  expect([first.length, second]).toEqual([1, first])
})

test('a problem within pieces is the one that plain AJV reports, at the same place', () => {
  const { validate, ...code } = compileSchema(whole, 'output')
  expect(piecesIn(code).length).toBeGreaterThan(1)
  const plain = new Ajv2020({ messages: false, strict: false }).compile(whole)
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(1, 'x', null, { a: 'x' }, [{ a: 'x' }, {}]),
      fc.dictionary(fc.constantFrom('a', 'age', 'lead', 'members', 'x/~y'), tie('value'), { noNullPrototype: true }),
    ),
  }))
  const agrees = (field, member) => {
    const output = { [field]: member }
    expect([validate(output), validate.errors?.at(-1)]).toEqual([plain(output), plain.errors?.at(-1)])
  }
  fc.assert(fc.property(fc.constantFrom('team', 'either', 'byName'), value, agrees), { seed: 1, numRuns: 1500 })
})

test('every date that needs fitting is reported at once, through pieces too', () => {
  const event = object({ days: { type: 'array', items: { type: 'string', format: 'date' } } })
  const { validate } = compileSchema({ properties: { events: { type: 'array', items: event } } }, 'output')
  validate({ events: [{ days: ['x', 'y'] }, { days: ['z'] }] })
  expect(validate.errors.map(({ instancePath }) => instancePath)).toEqual([
    '/events/0/days/0',
    '/events/0/days/1',
    '/events/1/days/0',
  ])
})

test('a recursive part may hold pieces, and unevaluatedProperties still sees its neighbours', () => {
  const node = object({ user, next: { $ref: '#/$defs/Node' } })
  const tree = compileSchema({ properties: { top: node }, $defs: { Node: node } }, 'output').validate
  expect([tree({ top: { next: { user: {} } } }), tree.errors[0].instancePath]).toEqual([false, '/top/next/user'])
  const closed = compileSchema({ allOf: [team], unevaluatedProperties: false }, 'output').validate
  expect([closed({ a: 'x' }), closed({ other: 1 })]).toEqual([true, false])
})
