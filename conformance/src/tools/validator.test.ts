import { expect, test } from 'vitest'
import { validatorFor } from './validator.js'

test('a price in cents is a multiple of 0.01, whatever its size', () => {
  const mistakeIn = validatorFor({ type: 'number', multipleOf: 0.01 })
  expect([0.07, 111848.18, 0.075].map((price) => mistakeIn(price))).toEqual([
    undefined,
    undefined,
    'the root must be a multiple of 0.01',
  ])
})

test('each schema that refers to its own root is checked by its own rules', () => {
  const tree = (type) => validatorFor({ type: 'object', properties: { value: { type }, next: { $ref: '#' } } })
  const value = { next: { next: { value: 1 } } }
  expect([tree('number')(value), tree('string')(value)]).toEqual([undefined, '/next/next/value must be string'])
})
