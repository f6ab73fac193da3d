import { setTimeout as sleep } from 'node:timers/promises'

const POLL_MS = 50

/** Whether the condition came true in time. */
export async function eventually(
  condition: () => Promise<boolean> | boolean,
  withinMs: number,
  pollMs = POLL_MS,
): Promise<boolean> {
  const giveUpAt = performance.now() + withinMs
  while (!(await condition())) {
    if (performance.now() > giveUpAt) return false
    await sleep(pollMs)
  }
  return true
}
