import { expect, test } from 'vitest'
import { zoneShift } from './times.js'

test.for([
  ['2026-03-04 22:10:07.125+00', '2026-03-05 07:10:07.125+09', 'certain'],
  ['Saved 2026-03-04T22:10:07', 'Saved 2026-03-05T03:55:07', 'certain'],
  ['2026-03-04', '2026-03-05', 'likely'],
  ['2026-03-04T22:00:00Z', '2026-03-04T23:00:00Z', 'likely'],
  ['2026-03-04T22:10:07Z', '2026-03-05T07:10:09+09:00', 'likely'],
  ['2026-03-04T22:10:07Z', '2026-03-04T22:10:07+00:00', undefined],
  ['2026-03-04T22:10:07.125Z', '2026-03-04T22:25:07.391Z', undefined],
  ['2026-03-04T22:10:07Z', '2026-03-04T22:11:07Z', undefined],
  ['2026-03-04T22:10:07Z', '2026-03-11T22:10:07Z', undefined],
  ['pending', '2026-03-04', undefined],
])('%s, then %s, is a shift: %s', ([before, after, shift]) => {
  expect(zoneShift(before, after)).toBe(shift)
})
