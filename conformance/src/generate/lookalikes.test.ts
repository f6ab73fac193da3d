import { expect, test } from 'vitest'
import { absentIdLike, newNamesLike } from './lookalikes.js'

test.for([
  ['0b9e6c1a-52f4-4c8e-9a37-5d1f0e7b2c64', /^0b9e6c1a-52f4-4c8e-9a37-5d[0-9a-f]{10}$/],
  ['note_7Hk2Lq9xZ', /^note_7H[A-Za-z0-9]{7}$/],
  ['01J9ZQ4M7T8V2W3X5Y6K0NBCDE', /^[0-9A-HJKMNP-TV-Z]{26}$/],
  ['task-12', /^task-7\d{8}$/],
  ['INV-0042', /^INV-9999$/],
  [12, /^7\d{8}$/],
])('an absent id keeps the shape of %s', ([id, shape]) => {
  const absent = absentIdLike(id)
  expect(absent).not.toBe(id)
  expect(typeof absent).toBe(typeof id)
  expect(String(absent)).toMatch(shape)
})

test.for([
  ['shopping', /^shop[a-z]{1,8}$/],
  ['loo', /^l[a-z]{1,11}$/],
])('new names like %s seldom repeat, though the pattern has no room for a marker', ([name, pattern]) => {
  const names = Array.from({ length: 1000 }, () => newNamesLike(name).find((one) => pattern.test(one)))
  expect(new Set(names).size).toBeGreaterThan(990)
})

test('a name of a fixed shape has a new one of that shape', () => {
  const fitting = newNamesLike('AB-1234').filter((name) => /^AB-\d{4}$/.test(name))
  expect(fitting).toHaveLength(1)
  expect(fitting).not.toContain('AB-1234')
})
