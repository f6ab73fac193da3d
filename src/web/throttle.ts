import type { Runtime } from '../runtime/runtime.js'
import { release } from '../store/functions.js'
import { tooOften } from './pages/problem.js'

/** In any minute, over all instances. Each is for one address, but `forms` for one user and `refreshes` one grant. */
export const MOST_A_MINUTE = {
  registrations: 20,
  authorizations: 60,
  'client-documents': 60,
  'sign-ins': 60,
  forms: 120,
  refreshes: 30,
}

export type Throttled = keyof typeof MOST_A_MINUTE

const MINUTE_IN_MICROSECONDS = 60_000_000

/** Counts one attempt, or throws the `Problem` that says how long to wait. */
export async function throttle({ database }: Runtime, what: Throttled, subject: string): Promise<void> {
  const [row] = await database.guard(database.sql`
    select ${release(database.sql)}.throttle(${`web ${what} ${subject}`}, ${MOST_A_MINUTE[what]}, ${MINUTE_IN_MICROSECONDS}) as wait`)
  if (row?.wait) throw tooOften(Math.max(1, Math.ceil(Number(row.wait) / 1_000_000)))
}
