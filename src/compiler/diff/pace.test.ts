import { expect, test } from 'vitest'
import { keepsWithin } from './pace.js'

/** The model's unit of time. Every rate below divides it, so tokens come at whole ticks. */
const TICKS = 12
const SMALL = [1, 2, 3]

/** Takes one use at each time that it is given, and tells whether there was room. */
function limiter({ meter: { kind, windowMs }, max, capacity }) {
  const uses = []
  let [debt, last] = [0, 0]
  return (time) => {
    if (kind === 'bucket') {
      debt = Math.max(0, debt - (time - last) * max)
      last = time
      if (debt + windowMs > capacity * windowMs) return false
      debt += windowMs
      return true
    }
    const start = kind === 'fixed' ? time - (time % windowMs) : time - windowMs + 1
    return !(uses.at(-max) >= start) && uses.push(time) > 0
  }
}

/** Taking all that there is from some moment on fills every span that begins then. */
function greedyUses(pace, start) {
  const [take, times] = [limiter(pace), []]
  for (let time = start; time < start + 40 * TICKS; time++) while (take(time)) times.push(time)
  return times
}

test('one meter keeps within another exactly when no sequence that it admits is refused', () => {
  const rates = SMALL.flatMap((length) => SMALL.map((max) => ({ windowMs: length * TICKS, max })))
  const paces = rates.flatMap(({ windowMs, max }) => [
    ...['sliding', 'fixed'].map((kind) => ({ meter: { kind, windowMs }, max, capacity: max })),
    ...[1, 2, 4].map((capacity) => ({ meter: { kind: 'bucket', windowMs }, max, capacity })),
  ])
  // Each window begins at a whole unit, so the starts that matter are those and the ticks before them.
  const starts = [1, 2, 3, 4, 5, 6].flatMap((unit) => [unit * TICKS - 1, unit * TICKS])
  const verdicts = paces.flatMap((older) => {
    const sequences = starts.map((start) => greedyUses(older, start))
    return paces.map((newer) => ({ older, newer, fits: sequences.every((times) => times.every(limiter(newer))) }))
  })
  expect(verdicts.filter(({ older, newer, fits }) => keepsWithin(older, newer) !== fits)).toEqual([])
  expect(verdicts.filter(({ fits }) => fits).length).toBeGreaterThan(verdicts.length / 5)
})

const per = (max, period) => ({ meter: { kind: 'calendar', period }, max, capacity: max })
const every = (max, kind, hours) => ({ meter: { kind, windowMs: hours * 3_600_000 }, max, capacity: max })

test.each([
  ['a month in a month', per(10, 'month'), (max) => per(max, 'month'), 10],
  ['a month in a day', per(10, 'month'), (max) => per(max, 'day'), 10],
  ['days in a month', per(10, 'day'), (max) => per(max, 'month'), 310],
  ['minutes in an hour', per(10, 'minute'), (max) => per(max, 'hour'), 600],
  ['a day in a fixed day', per(10, 'day'), (max) => every(max, 'fixed', 24), 10],
  ['two days in a sliding one', per(10, 'day'), (max) => every(max, 'sliding', 24), 20],
  ['two months in a fixed window that midnight can split', per(10, 'month'), (max) => every(max, 'fixed', 7), 20],
  ['a sliding day in a calendar one', every(10, 'sliding', 24), (max) => per(max, 'day'), 10],
])('the least that holds %s', (_, older, newer, least) => {
  expect([keepsWithin(older, newer(least)), keepsWithin(older, newer(least - 1))]).toEqual([true, false])
})
