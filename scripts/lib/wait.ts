import { setTimeout as sleep } from 'node:timers/promises'

const POLL_MS = 50

/** Whether the condition came true in time. */
export async function eventually(condition: () => Promise<boolean> | boolean, withinMs: number): Promise<boolean> {
  const giveUpAt = performance.now() + withinMs
  while (!(await condition())) {
    if (performance.now() > giveUpAt) return false
    await sleep(POLL_MS)
  }
  return true
}
