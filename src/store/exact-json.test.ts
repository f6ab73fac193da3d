import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parseJsonColumn } from './exact-json.js'

const SEEDED = { seed: 20_261_229, numRuns: 500 }

test('no integer changes its digits, wherever in the text it lies', () => {
  const integer = fc.oneof(fc.bigInt(-(10n ** 17n), 10n ** 17n), fc.bigInt(-(10n ** 20n), 10n ** 20n))
  const noise = fc.string({ unit: fc.constantFrom('"', '\\', ' ', '7', '9007199254740993') })
  fc.assert(
    fc.property(noise, integer, (text, number) => {
      const [before, read] = parseJsonColumn(`[${JSON.stringify(text)},${number}]`)
      expect([before, String(read)]).toEqual([text, String(number)])
    }),
    SEEDED,
  )
})

test('whatever JavaScript wrote is read as it was', () => {
  fc.assert(
    fc.property(fc.json(), (text) => void expect(parseJsonColumn(text)).toEqual(JSON.parse(text))),
    SEEDED,
  )
})

test('what is not JSON stays so', () => {
  expect(() => parseJsonColumn('{9007199254740993:1}')).toThrow(SyntaxError)
})

test('megabytes of digits or escapes take linear time', () => {
  const [digits, escapes] = ['1'.repeat(2e6), '"'.repeat(1e6)]
  expect(parseJsonColumn(`[${JSON.stringify(escapes)},${digits},0.${digits}]`)).toEqual([escapes, digits, 1 / 9])
}, 10_000)
