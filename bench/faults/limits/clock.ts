import { readFileSync } from 'node:fs'
import type { Deployment } from '../deployment.js'
import { type ClockSetting, DAY_MS, databaseTime } from './evidence.js'

const setting = (shiftMs: number): ClockSetting => ({
  at: performance.now(),
  offsetMs: Date.now() + 0.5 + shiftMs - performance.now(),
})

/** The database's clock, by which every period begins and ends. */
export class Clock {
  readonly settings = [{ ...setting(0), at: 0 }]

  constructor(private readonly deployment: Deployment) {}

  /** Before the first instance starts. */
  async install(): Promise<void> {
    await this.deployment.administer(readFileSync(new URL('clock.sql', import.meta.url), 'utf8'))
  }

  /** Moves it on, so that a minute, an hour and a day all end in `leadMs`. No call may be under way. */
  async nearMidnight(leadMs: number): Promise<void> {
    const midnight = Math.ceil((databaseTime(this.settings, performance.now()) + leadMs) / DAY_MS) * DAY_MS
    const shiftMs = midnight - leadMs - Date.now()
    await this.deployment.administer(
      `create or replace function pg_catalog.clock_shift() returns interval language sql stable return interval '${shiftMs} ms'`,
    )
    this.settings.push(setting(shiftMs))
  }
}
