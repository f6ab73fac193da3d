import { setTimeout as sleep } from 'node:timers/promises'
import { inSeconds } from './config/units.js'
import { OutOfTime } from './verdict.js'

/** Tells the user what the run is doing, and is the one place where it sleeps. */
export class Progress {
  /** What cannot be done by then is skipped. */
  deadline = Number.POSITIVE_INFINITY
  #announcedUntil = 0

  constructor(
    readonly say: (line: string) => void,
    public signal: AbortSignal,
  ) {}

  get timeLeft(): number {
    return this.deadline - performance.now()
  }

  async wait(milliseconds: number, reason: string): Promise<void> {
    if (milliseconds <= 0) return
    if (milliseconds > this.timeLeft) throw new OutOfTime()
    const until = performance.now() + milliseconds
    // Parallel requests wait for the same thing, which is worth one line.
    if (milliseconds >= 1000 && until > this.#announcedUntil + 1000) {
      this.#announcedUntil = until
      this.say(`  waiting ${inSeconds(milliseconds)} for ${reason}`)
    }
    await sleep(milliseconds, undefined, { signal: this.signal })
  }
}
