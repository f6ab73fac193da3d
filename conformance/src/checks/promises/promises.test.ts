import { describe, expect, test } from 'vitest'
import { runOnNotes } from '../../test-support/notes-run.js'
import { withPromises } from '../../test-support/promises.js'
import { saysExactly } from '../../wire/sentences.js'
import { schemaDifferences } from './schema-differences.js'

const CHECKS =
  'protocol.instructions,protocol.oldest,protocol.declared,scenarios.passes,scenarios.revisions,tools.same-schemas,tools.bounds,tools.untrusted,tools.sentences,tools.error-codes'

test.for([true, false])('a server that keeps its promises passes, with errorCodes: %s', async (errorCodes) => {
  const contract = { ...withPromises(), errorCodes }
  const { troubles, idsOf } = await runOnNotes({ contract, args: ['--only', `${CHECKS},tools.invalid-input`] })
  expect(troubles).toEqual([])
  expect(idsOf('skipped')).toEqual(errorCodes ? [] : ['protocol.declared-refusals', 'tools.error-codes'])
})

describe('schemas', () => {
  const of = (properties, more) => ({ type: 'object', properties, ...more })
  const text = { type: 'string' }
  const list = (items, more) => ({ type: 'array', items, ...more })

  test.for([
    [list(text, { maxItems: 100 }), list(text, { maxItems: 50 }), '/a has maxItems 50, and in the contract 100'],
    [list(text, { maxItems: 100 }), list(text), '/a has maxItems none, and in the contract 100'],
    [text, { ...text, maxLength: 9 }, '/a has maxLength 9, and in the contract none'],
    [text, {}, '/a takes anything, and in the contract has type string'],
    [text, { type: 'integer' }, '/a has type integer, and in the contract string'],
    [{ ...text, enum: ['x', 'y'] }, { ...text, enum: ['x'] }, '/a has enum x, and in the contract x, y'],
    [{ ...text, default: 'x' }, { ...text, default: 'y' }, '/a has default "y", and in the contract "x"'],
    [list(of({ b: text, c: text })), list(of({ b: text })), '/a/*/c is in the contract, and is not listed'],
    [of({ b: text }), of({ b: text, c: text }), '/a/c is listed, and is not in the contract'],
    [of({ b: text }, { required: ['b'] }), of({ b: text }), '/a has required none, and in the contract b'],
    [{ anyOf: [{ type: 'integer', maximum: 3 }, { type: 'null' }] }, { type: 'integer', maximum: 4 }, 'maximum 4'],
  ])('differ: %j and %j', ([declared, listed, difference]) => {
    expect(schemaDifferences(of({ a: declared }), of({ a: listed }))).toEqual([expect.stringContaining(difference)])
  })

  test.for([
    [{ type: ['string', 'null'] }, { anyOf: [text, { type: 'null' }], description: 'Other words' }],
    [
      { type: 'integer', exclusiveMinimum: 0 },
      { type: 'integer', minimum: 1, maximum: Number.MAX_SAFE_INTEGER },
    ],
    [{ ...text, pattern: '(?=x)', format: 'uri' }, text],
    [{ const: 'x' }, { ...text, enum: ['x'] }],
    [{ $ref: '#/$defs/tree' }, of({ kids: list(of({ kids: {} })) })],
    [{ oneOf: [of({ b: { ...text, maxLength: 1 } }), of({ b: text, c: text })] }, of({ b: text, c: {} })],
  ])('are the same: %j and %j', ([declared, listed]) => {
    const $defs = { tree: of({ kids: list({ $ref: '#/$defs/tree' }) }) }
    expect(schemaDifferences(of({ a: declared }, { $defs }), of({ a: listed }))).toEqual([])
  })
})

test.for([
  ['It costs 2, not 1.', {}, true],
  ['It costs 2, not 1.', { cost: '2' }, true],
  ['It costs 12, not 1.', { cost: '2' }, false],
  ['It costs <untrusted>a &lt; b</untrusted>, not 1.', { cost: 'a < b' }, true],
  ['It costs 2, not 1. Sorry', {}, false],
  ['Oh. It costs 2, not 1.', {}, false],
  ['It costs 2.', {}, false],
])('%j with %j is the sentence: %s', ([words, values, isIt]) => {
  expect(saysExactly(words, 'It costs {cost}, not {cap}.', values)).toBe(isIt)
})
