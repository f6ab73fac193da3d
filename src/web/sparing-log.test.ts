import { afterEach, expect, test, vi } from 'vitest'
import { MOST_LINES_A_MINUTE, warnSparingly } from './sparing-log.js'

afterEach(() => vi.useRealTimers())

test('a flood of one kind is cut short and counted, and hides no other', () => {
  vi.useFakeTimers()
  const lines = []
  const runtime = { log: { warn: (fields) => lines.push(fields) } }
  for (let sent = 0; sent < 1000; sent++) warnSparingly(runtime, 'refused', { reason: 'junk', iss: 'x'.repeat(9000) })
  warnSparingly(runtime, 'refused', { reason: 'rare' })
  expect(lines.map(({ reason }) => reason)).toEqual([...Array(MOST_LINES_A_MINUTE).fill('junk'), 'rare'])
  expect(lines[0].iss).toHaveLength(300)

  vi.advanceTimersByTime(60_000)
  for (let sent = 0; sent < 2; sent++) warnSparingly(runtime, 'refused', { reason: 'junk' })
  expect(lines.slice(-2).map(({ leftOut }) => leftOut)).toEqual([1000 - MOST_LINES_A_MINUTE, undefined])
})
