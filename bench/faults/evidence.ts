import type { Plan, Terms } from '../lib/seed.js'

// Times are milliseconds on the harness's own clock.

/** One request, as its client saw it. */
export interface Observation {
  instance: number
  key: number
  tool: string
  /** Names a write. The attempts that share an idempotency key share it too. */
  tag?: string
  /** How long the handler was asked to take. */
  workMs: number
  maxCredits?: number
  sentAt: number
  endedAt: number
  /** Null without an answer. */
  status: number | null
  /** `ok`, a refusal's code, `hung-up` if the client left, or `no-answer`. */
  outcome: string
  retryAfter?: string
  noteId?: string
  /** From the header. */
  requestId?: string
  /** What `_meta` says was charged, and what the result of a metered tool says. */
  charge?: { credits: number; requestId: string }
  credits?: number
  /** The limit that refused it. */
  limit?: string
  /** `r` of RateLimit and `q` of RateLimit-Policy, by the limit's name. */
  remaining?: Record<string, number>
  quotas?: Record<string, number>
  /** It was known to be running when its instance was told to stop. */
  mustDrain?: boolean
}

/** Answers that promise that nothing was done. After a 503 or a lost connection, the commit may have happened. */
export const REFUSALS = [
  'rate_limited',
  'quota_exceeded',
  'too_many_running',
  'not_in_plan',
  'low_balance',
  'daily_limit',
  'spending_limit',
  'over_max_credits',
]

/** The database was certainly away from `downAt` to `restoringAt`, and possibly from `from` to `until`. */
export interface Outage {
  from: number
  downAt: number
  restoringAt: number
  until: number
  /** A crash empties the unlogged table that holds short windows. */
  forgetsWindows: boolean
}

export interface Departure {
  instance: number
  signal: 'SIGKILL' | 'SIGTERM'
  at: number
  goneAt: number
  exitCode: number | null
}

export interface Limit {
  name: string
  per: 'key' | 'account'
  max: Record<Plan, number>
  windowMs: number
}

/** The database once the load has ended. */
export interface Books {
  notes: { id: string; tag: string; requestId: string; price: number }[]
  charges: { accountId: string; keyId: string; requestId: string; credits: number }[]
  /** The lowest that each balance has ever been, and all the allowances that it was given. */
  balances: { accountId: string; lowest: number; allowances: number }[]
  /** Those that outlast their lifetime. */
  holds: { requestId: string }[]
  openTransactions: number
  /** What `lintel credits verify` reports. */
  problems: { account: string; problem: string }[]
}

export interface Evidence {
  observations: Observation[]
  outages: Outage[]
  departures: Departure[]
  /** The instances that did not complete a paid call once the fault was over. */
  unrecovered: number[]
  limits: Limit[]
  /** By account number. */
  terms: Terms[]
  /** How many UTC days the run has touched. */
  days: number
  books: Books
}

/** Returns a sentence for each violation. */
export type Judge<Seen = Evidence> = (evidence: Seen) => string[]

export function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>()
  for (const item of items) {
    const group = groups.get(keyOf(item))
    if (group) group.push(item)
    else groups.set(keyOf(item), [item])
  }
  return groups
}
