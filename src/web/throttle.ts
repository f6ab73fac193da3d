import type { Runtime } from '../runtime/runtime.js'

/** What one address, or for `forms` one account's user, may do in any minute, over all instances. */
export const MOST_A_MINUTE = {
  registrations: 20,
  authorizations: 60,
  'client-documents': 60,
  'sign-ins': 60,
  forms: 120,
}

export type Throttled = keyof typeof MOST_A_MINUTE

const MINUTE_IN_MICROSECONDS = 60_000_000

/** Counts one attempt. Resolves to the whole seconds to wait, or to 0 if it may go ahead. */
export async function secondsToWait({ database }: Runtime, what: Throttled, subject: string): Promise<number> {
  const [row] = await database.guard(database.sql`
    select lintel.throttle(${`web ${what} ${subject}`}, ${MOST_A_MINUTE[what]}, ${MINUTE_IN_MICROSECONDS}) as wait`)
  return row?.wait === null ? 0 : Math.max(1, Math.ceil(Number(row?.wait) / 1_000_000))
}
