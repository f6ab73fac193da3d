import { afterEach, expect, test, vi } from 'vitest'
import { MOST_LINES_A_MINUTE, SparingLog } from './sparing-log.js'

afterEach(() => vi.useRealTimers())

test('a flood of one kind is cut short and counted, and hides no other', () => {
  vi.useFakeTimers()
  const lines = []
  const log = new SparingLog({ warn: (fields) => lines.push(fields) })
  for (let sent = 0; sent < 1000; sent++) log.warn('refused', { reason: 'junk', iss: 'x'.repeat(9000) })
  log.warn('refused', { reason: 'rare' })
  expect(lines.map(({ reason }) => reason)).toEqual([...Array(MOST_LINES_A_MINUTE).fill('junk'), 'rare'])
  expect(lines[0].iss).toHaveLength(300)

  vi.advanceTimersByTime(60_000)
  for (let sent = 0; sent < 2; sent++) log.warn('refused', { reason: 'junk' })
  expect(lines.slice(-2).map(({ leftOut }) => leftOut)).toEqual([1000 - MOST_LINES_A_MINUTE, undefined])
})
