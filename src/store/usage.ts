import { randomUUID } from 'node:crypto'
import type { Database } from './database.js'
import { release } from './functions.js'
import { serialised } from './serialised.js'

const DAY_MS = 86_400_000
const ENTRIES_PER_STATEMENT = 10_000

interface UsageTally {
  accountId: string
  tool: string
  /** Since 1970, in UTC. */
  day: number
  calls: number
}

/** Counts the calls that the ledger does not have, and adds each to the database exactly once. */
export class Usage {
  private byAccount = new Map<string, UsageTally[]>()
  /** It may have arrived or not, so it is sent again as it is, and the database knows it by its number. */
  private unconfirmed: UsageTally[] = []
  private batch = 0
  private readonly writer = randomUUID()

  constructor(private readonly database: Database) {}

  count(accountId: string, tool: string): void {
    const day = Math.floor(Date.now() / DAY_MS)
    const tallies = this.byAccount.get(accountId)
    const tally = tallies?.find((other) => other.tool === tool && other.day === day)
    if (tally) tally.calls++
    else this.byAccount.set(accountId, [...(tallies ?? []), { accountId, tool, day, calls: 1 }])
  }

  /** What is lost if the process ends now. */
  get unsaved(): object[] {
    const tallies = [this.unconfirmed, ...this.byAccount.values()].flat()
    return tallies.map((tally) => ({ ...tally, day: new Date(tally.day * DAY_MS).toISOString().slice(0, 10) }))
  }

  /** Resolves once all that was counted before it is stored. If it rejects, the next one makes up for it. */
  readonly flush = serialised(async () => {
    await this.send()
    this.unconfirmed = [...this.byAccount.values()].flat()
    this.byAccount = new Map()
    this.batch++
    await this.send()
  })

  private async send(): Promise<void> {
    const { sql, guard } = this.database
    const tallies = this.unconfirmed
    if (tallies.length === 0) return
    await guard(sql`
      select ${release(sql)}.record_usage(
        ${this.writer}, ${this.batch},
        ${tallies.map((tally) => tally.accountId)}::uuid[],
        ${tallies.map((tally) => tally.day)}::integer[],
        ${tallies.map((tally) => tally.tool)}::text[],
        ${tallies.map((tally) => tally.calls)}::bigint[]
      )`)
    this.unconfirmed = []
  }
}

/** Adds the next stretch of the ledger to the days' sums, and says whether more is waiting. */
export async function sumLedger({ sql, guard }: Database): Promise<boolean> {
  const [row] = await guard(sql`select ${release(sql)}.sum_ledger(${ENTRIES_PER_STATEMENT}) as entries`)
  return row?.entries === ENTRIES_PER_STATEMENT
}
