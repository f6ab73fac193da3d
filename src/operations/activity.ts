import type { Row } from 'postgres'
import { OVER_LIMIT, partsOfOutcome } from '../store/activity.js'
import { isoMilliseconds } from '../store/precise-date.js'
import { invalid } from './input.js'
import { readInGroups } from './keyset.js'
import { assertOptions, type OptionRules } from './options.js'
import { cursorOf, REPORT_FILTER, type ReportFilter, selectionOf } from './reports.js'
import type { Store } from './store.js'

/** How often one key's calls of one tool came to one end. */
export interface ActivityRow {
  account: string
  /** Null for what concerns no one tool. */
  tool: string | null
  /** `ok`, an error code, or `over_limit` for going past a limit that is not enforced. */
  outcome: string
  refused: boolean
  limit: string | null
  /** Why the key got a 401, such as `revoked` or `suspended`. */
  reason: string | null
  count: number
  lastAt: string
  keyId: string
  keyName: string
  user: string | null
  /** For `after`. */
  cursor: string
}

export interface ActivityFilter extends ReportFilter {
  /** True for refusals only, and false for all but those. */
  refused?: boolean
}

export interface ActivityReports {
  /** By account, with its refusals first. */
  list(filter?: ActivityFilter): Promise<ActivityRow[]>
}

const FILTER: OptionRules<ActivityFilter> = { ...REPORT_FILTER, refused: null }

function toActivityRow(row: Row): ActivityRow {
  const { outcome, limit, reason } = partsOfOutcome(row.outcome)
  return {
    account: row.account,
    tool: row.tool || null,
    outcome,
    refused: row.refused,
    limit,
    reason,
    count: Number(row.count),
    lastAt: isoMilliseconds(row.last_at),
    keyId: row.key_id,
    keyName: row.key_name,
    user: row.user_id,
    cursor: cursorOf(row.account, row.position),
  }
}

export function activityOperations(store: Store): ActivityReports {
  const { database } = store
  const { sql } = database
  return {
    async list(filter = {}) {
      assertOptions(filter, FILTER)
      const { refused = null } = filter
      if (refused !== null && typeof refused !== 'boolean') throw invalid('refused must be true or false.')
      const { accounts, since, until, limit, isAfterCursor } = await selectionOf(database, filter)
      await store.counts?.activity.flush()
      // Through the keys, since old rows do not name their account. Nothing in the order moves while pages are read.
      const query = sql`
        select account.name as account, found.* from (${accounts}) account, lateral (
          select
            keys.id as key_id, keys.name as key_name, user_id, of_key.*,
            concat_ws(' ', (not refused)::integer, tool, outcome, keys.id) collate "C" as position
          from lintel.keys, lateral (
            select
              tool, outcome, sum(count) as count, max(last_at) as last_at,
              outcome <> 'ok' and not starts_with(outcome, ${`${OVER_LIMIT} `}) as refused
            from lintel.activity
            where key_id = keys.id and last_at >= ${since}::timestamptz and last_at < ${until}::timestamptz
              and minute > ${since}::timestamptz - interval '1 minute' and minute < ${until}::timestamptz
            group by tool, outcome
          ) of_key
          where account_id = account.id and refused = coalesce(${refused}, refused)
          offset 0
        ) found
        where ${isAfterCursor}
        order by account.name, position
        limit ${limit}`
      return (await readInGroups(database, query)).map(toActivityRow)
    },
  }
}
