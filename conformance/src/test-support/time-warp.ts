import { setImmediate as nextTurn } from 'node:timers/promises'
import { vi } from 'vitest'
import { Progress } from '../progress.js'

/**
 * Does the work from that UTC time on, with every wait of the kit's skipped: the clocks of this process jump instead.
 * So real minutes and hours cost nothing, but no other test may run meanwhile.
 */
export async function inTimeWarp(time, work) {
  const realNow = performance.now.bind(performance)
  const epoch = Date.parse(`2030-01-15T${time}Z`) - realNow()
  let skipped = 0
  const now = () => realNow() + skipped
  const spies = [
    vi.spyOn(performance, 'now').mockImplementation(now),
    vi.spyOn(Date, 'now').mockImplementation(() => Math.round(epoch + now())),
    vi.spyOn(Progress.prototype, 'wait').mockImplementation(async (milliseconds) => {
      const until = now() + milliseconds
      await nextTurn()
      skipped += Math.max(0, until - now())
    }),
  ]
  try {
    return await work()
  } finally {
    for (const spy of spies) spy.mockRestore()
  }
}
