import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { Lane } from './lane.js'

const RULES = { atOnce: 2, burst: 10, perSecond: 5, mostWaiting: 40, patienceMs: 1000 }

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'performance'] }))
afterEach(() => void vi.useRealTimers())

/** Notes in `entered` each address that gets its turn. */
function visit(lane, address, entered, wasFruitful = false) {
  return lane.enter(address).then((mayGo) => {
    if (mayGo) {
      entered.push(address)
      setTimeout(() => lane.leave(wasFruitful), 1)
    }
    return mayGo
  })
}

test('look-ups that come to nothing are held to the burst and the rate, however many addresses they come from', async () => {
  const [lane, entered, visits] = [new Lane(RULES), [], []]
  for (let step = 0; step < 1000; step++) {
    visits.push(visit(lane, `address ${step}`, entered))
    await vi.advanceTimersByTimeAsync(10)
  }
  expect(entered.length).toBeGreaterThan(55)
  expect(entered.length).toBeLessThanOrEqual(10 + 5 * 10)
  await vi.advanceTimersByTimeAsync(1200)
  expect((await Promise.all(visits)).filter(Boolean)).toHaveLength(entered.length)
  expect(vi.getTimerCount()).toBe(0)
})

test('those that find a caller are held only to the number at once', async () => {
  const [lane, entered] = [new Lane(RULES), []]
  for (let count = 0; count < 20; count++) visit(lane, 'office', entered, true)
  await vi.advanceTimersByTimeAsync(0)
  expect(entered).toHaveLength(2)
  await vi.advanceTimersByTimeAsync(20)
  expect(entered).toHaveLength(20)
})

test("a newcomer gets its turn during another address's flood, most of which is turned away at once", async () => {
  const [lane, entered] = [new Lane(RULES), []]
  const flood = Array.from({ length: 500 }, () => visit(lane, 'flood', entered))
  expect(await Promise.all(flood.slice(22))).not.toContain(true)
  await vi.advanceTimersByTimeAsync(50)
  visit(lane, 'newcomer', entered)
  await vi.advanceTimersByTimeAsync(450)
  expect(entered).toContain('newcomer')
})
