import type { Database } from './database.js'
import { release } from './functions.js'
import { serialised } from './serialised.js'

/** The outcome that counts passes of a limit that is not enforced. The call itself is counted too. */
export const OVER_LIMIT = 'over_limit'

/**
 * An outcome is stored with its limit, or with a 401's reason, after a space. A column for them would have to join the
 * table's primary key, which instances of the release before name when they write.
 */
export function outcomeWith(code: string, { limit, reason }: { limit?: string; reason?: string }): string {
  const cause = limit ?? reason
  return cause === undefined ? code : `${code} ${cause}`
}

export function partsOfOutcome(stored: string): { outcome: string; limit: string | null; reason: string | null } {
  const [outcome = stored, cause = null] = stored.split(' ')
  return outcome === 'unauthorized' ? { outcome, limit: null, reason: cause } : { outcome, limit: cause, reason: null }
}

interface Tally {
  keyId: string
  tool: string
  /** Null for a message that only shows the key to be in use. */
  outcome: string | null
  count: number
  lastAt: number
  /** The request was admitted. A dead key's tries are activity, but no use of it. */
  isUse: boolean
}

/** Bounds the memory while the database is away. Activity is for display, so dropping some is harmless. */
const MOST_TALLIES = 50_000

/** Counts calls and refusals in memory, and adds them to the database when flushed. */
export class Activity {
  /** A key has few, and searching them costs less than making a name for each. */
  private byKey = new Map<string, Tally[]>()
  private size = 0

  constructor(private readonly database: Database) {}

  record(keyId: string, tool: string, outcome: string | null, isUse = true): void {
    const tallies = this.byKey.get(keyId)
    const tally = tallies?.find((other) => other.tool === tool && other.outcome === outcome)
    if (tally) {
      tally.count++
      tally.lastAt = Date.now()
      tally.isUse ||= isUse
    } else if (this.size < MOST_TALLIES) {
      this.size++
      this.byKey.set(keyId, [...(tallies ?? []), { keyId, tool, outcome, count: 1, lastAt: Date.now(), isUse }])
    }
  }

  /** Resolves once all that was counted before it is stored. */
  readonly flush = serialised(async () => {
    if (this.size === 0) return
    const tallies = [...this.byKey.values()].flat()
    this.byKey = new Map()
    this.size = 0
    await this.database.guard(this.database.sql`
      select ${release(this.database.sql)}.record_activity(
        ${tallies.map((tally) => tally.keyId)}::uuid[],
        ${tallies.map((tally) => tally.tool)}::text[],
        ${tallies.map((tally) => tally.outcome)}::text[],
        ${tallies.map((tally) => tally.count)}::integer[],
        ${tallies.map((tally) => new Date(tally.lastAt))}::timestamptz[],
        ${tallies.map((tally) => tally.isUse)}::boolean[]
      )`)
  })
}
