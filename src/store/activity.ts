import type { Database } from './database.js'
import { release } from './functions.js'

interface Tally {
  keyId: string
  tool: string
  /** Null for a message that only shows the key to be in use. */
  outcome: string | null
  count: number
  lastAt: number
}

/** Bounds the memory while the database is away. Activity is for display, so dropping some is harmless. */
const MOST_TALLIES = 50_000

/** Counts calls and refusals in memory, and adds them to the database when flushed. */
export class Activity {
  /** A key has few, and searching them costs less than making a name for each. */
  private byKey = new Map<string, Tally[]>()
  private size = 0

  constructor(private readonly database: Database) {}

  record(keyId: string, tool: string, outcome: string | null): void {
    const tallies = this.byKey.get(keyId)
    const tally = tallies?.find((other) => other.tool === tool && other.outcome === outcome)
    if (tally) {
      tally.count++
      tally.lastAt = Date.now()
    } else if (this.size < MOST_TALLIES) {
      this.size++
      this.byKey.set(keyId, [...(tallies ?? []), { keyId, tool, outcome, count: 1, lastAt: Date.now() }])
    }
  }

  async flush(): Promise<void> {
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
        ${tallies.map((tally) => new Date(tally.lastAt))}::timestamptz[]
      )`)
  }
}
