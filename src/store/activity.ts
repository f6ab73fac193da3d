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
  private tallies = new Map<string, Tally>()

  constructor(private readonly database: Database) {}

  record(keyId: string, tool: string, outcome: string | null): void {
    const name = `${keyId} ${tool} ${outcome}`
    const tally = this.tallies.get(name)
    if (tally) {
      tally.count++
      tally.lastAt = Date.now()
    } else if (this.tallies.size < MOST_TALLIES) {
      this.tallies.set(name, { keyId, tool, outcome, count: 1, lastAt: Date.now() })
    }
  }

  async flush(): Promise<void> {
    if (this.tallies.size === 0) return
    const tallies = [...this.tallies.values()]
    this.tallies = new Map()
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
