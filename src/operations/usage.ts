import type { Row } from 'postgres'
import { sumLedger } from '../store/usage.js'
import { readInGroups } from './keyset.js'
import { assertOptions } from './options.js'
import { cursorOf, REPORT_FILTER, type ReportFilter, selectionOf } from './reports.js'
import type { Store } from './store.js'

/** One account's use of one tool on one day. */
export interface UsageRow {
  account: string
  tool: string
  /** In UTC, as in 2030-01-31. */
  day: string
  /** Those that succeeded, without replays. */
  calls: number
  /** What the ledger has for them. */
  credits: number
  accountId: string
  externalId: string | null
  /** For `after`. */
  cursor: string
}

export interface UsageReports {
  /** By account, day and tool. It has the days that begin between `since` and `until`. */
  list(filter?: ReportFilter): Promise<UsageRow[]>
}

function toUsageRow(row: Row): UsageRow {
  return {
    account: row.name,
    tool: row.tool,
    day: row.day,
    calls: Number(row.calls),
    credits: Number(row.credits),
    accountId: row.id,
    externalId: row.external_id,
    cursor: cursorOf(row.name, row.position),
  }
}

export function usageOperations(store: Store): UsageReports {
  const { database } = store
  const { sql } = database
  return {
    async list(filter = {}) {
      assertOptions(filter, REPORT_FILTER)
      const { accounts, since, until, limit, isAfterCursor } = await selectionOf(database, filter)
      await store.counts?.usage.flush()
      // After an upgrade, no server may have begun the sums yet.
      await sumLedger(database)
      // One statement reads the sums and their mark, so no entry falls between them or counts twice.
      const query = sql`
        select account.*, found.* from (${accounts}) account, lateral (
          select
            to_char(day, 'YYYY-MM-DD') as day, tool, sum(calls) as calls, sum(credits) as credits,
            (to_char(day, 'YYYY-MM-DD ') || tool) collate "C" as position
          from (
            select day, tool, calls, credits from lintel.daily_usage where account_id = account.id
            union all
            select day, tool, 1, credits from lintel.charged_calls
            where account_id = account.id and id > (select entry_id from lintel.usage_mark)
          ) used
          where day >= ${since}::timestamptz at time zone 'UTC' and day < ${until}::timestamptz at time zone 'UTC'
          group by used.day, tool
        ) found
        where ${isAfterCursor}
        order by account.name, position
        limit ${limit}`
      return (await readInGroups(database, query)).map(toUsageRow)
    },
  }
}
