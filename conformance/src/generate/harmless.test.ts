import { expect, test } from 'vitest'
import { gentle } from './harmless.js'

const input = { type: 'object', properties: { steps: { type: 'number' }, delay: { type: 'number' } } }
const toolWith = (declared) => ({ name: 'count', input, declared: { input, ...declared } })

test("a contract vouches for a large number, but not for what an upstream's server makes of it", () => {
  expect(gentle(toolWith({}), { steps: 2 ** 40 })).toEqual({ steps: 2 ** 40 })
  expect(gentle(toolWith({ upstream: 'it' }), { steps: 2 ** 40 })).toEqual({ steps: 100 })
})

test('a wait that the example gives is not left to the server', () => {
  expect(gentle(toolWith({ example: { delay: 1 } }), {})).toEqual({ delay: 0 })
  expect(gentle(toolWith({ example: {} }), {})).toEqual({})
})
