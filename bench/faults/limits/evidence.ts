import type { LimitRule } from '../../../src/definition/limits.js'
import type { Evidence, Outage } from '../evidence.js'

/** One run of the handler of `export`, by its own account. */
export interface Run {
  account: number
  startedAt: number
  /** Infinite if it is still going. */
  endedAt: number
  /** Its instance was killed at `endedAt`. */
  wasKilled: boolean
}

/** From `at` on, the database's clock is `offsetMs` ahead of the harness's. */
export interface ClockSetting {
  at: number
  offsetMs: number
}

/** Each of these limits is per account. */
export type Rule = Pick<LimitRule, 'name' | 'counts' | 'meter' | 'max' | 'tools'>

export interface LimitsEvidence extends Evidence {
  rules: Rule[]
  clock: ClockSetting[]
  runs: Run[]
  /** The places under `running` that are still taken once every handler has ended, with their leases' ends. */
  seats: { id: string; expiresAt: number }[]
}

/** Something happened at an unknown moment between the two. */
export interface Span {
  sentAt: number
  endedAt: number
}

/** How far the harness's idea of the database's clock may be off. */
export const CLOCK_ERROR_MS = 2

/** The clock is set only while no call is under way. */
export function databaseTime(clock: ClockSetting[], time: number): number {
  return time + (clock.findLast(({ at }) => at <= time)?.offsetMs ?? 0)
}

/** The number of the window of this length, counted from 1970, in which the span may begin, and in which it may end. */
export function windowsOf(clock: ClockSetting[], lengthMs: number, { sentAt, endedAt }: Span): [number, number] {
  const start = databaseTime(clock, sentAt)
  const windowAt = (time: number): number => Math.floor(time / lengthMs)
  return [windowAt(start - CLOCK_ERROR_MS), windowAt(start + endedAt - sentAt + CLOCK_ERROR_MS)]
}

export const crashesBefore = (outages: Outage[], time: number): number =>
  outages.filter(({ forgetsWindows, downAt }) => forgetsWindows && downAt < time).length
