import type { Database } from '../store/database.js'
import { release } from '../store/functions.js'
import { tooOften } from './pages/problem.js'

/** Over all instances. Each is for one address, but `forms` for one user and `refreshes` one grant. */
export const MOST_A_MINUTE = {
  registrations: 20,
  authorizations: 60,
  'client-documents': 60,
  'sign-ins': 60,
  forms: 120,
  refreshes: 30,
}

export type Throttled = keyof typeof MOST_A_MINUTE

/** Every call that meets an expiry sends a refresh of its own, so that rate is an average with room for a burst. */
export const MINUTES_AVERAGED: Partial<Record<Throttled, number>> = { refreshes: 20 }

const MINUTE_IN_MICROSECONDS = 60_000_000

/** Counts one attempt, or throws the `Problem` that says how long to wait. */
export async function throttle(database: Database, what: Throttled, subject: string): Promise<void> {
  const minutes = MINUTES_AVERAGED[what] ?? 1
  const [most, span] = [MOST_A_MINUTE[what] * minutes, MINUTE_IN_MICROSECONDS * minutes]
  const [row] = await database.guard(database.sql`
    select ${release(database.sql)}.throttle(${`web ${what} ${subject}`}, ${most}, ${span}) as wait`)
  if (row?.wait) throw tooOften(Math.max(1, Math.ceil(Number(row.wait) / 1_000_000)))
}
