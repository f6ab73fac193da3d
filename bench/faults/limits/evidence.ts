import type { ByPlan, LimitRule } from '../../../src/definition/limits.js'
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

/** Its time is by the database's clock. */
export interface Entry {
  account: number
  kind: string
  amount: number
  /** After this entry. */
  balance: number
  at: number
  tool: string | null
  requestId: string | null
}

export interface Billing {
  /** In the order of its ids. */
  ledger: Entry[]
  /** What `lintel usage` reports. */
  usage: { account: string; tool: string; day: string; calls: number; credits: number }[]
}

/** `lintel limits set` ran from `from` to `doneAt`. */
export interface TermsChange {
  account: number
  limit: string
  max: number
  from: number
  doneAt: number
}

export interface LimitsEvidence extends Evidence, Billing {
  /** A day's, by plan. */
  allowance: ByPlan
  changes: TermsChange[]
  /** Each is per account. */
  rules: readonly LimitRule[]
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

export const DAY_MS = 24 * 60 * 60 * 1000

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

/** When the use of a limit of this length was emptied: by each crash of Postgres, if it is five minutes or less. */
export function forgettings(outages: Outage[], lengthMs: number): number[] {
  return outages.filter(({ forgetsWindows }) => forgetsWindows && lengthMs <= 5 * 60_000).map(({ downAt }) => downAt)
}
