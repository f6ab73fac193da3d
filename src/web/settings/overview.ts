import { readByIndex } from '../../operations/keyset.js'
import { type AccountLimits, readAccountLimits } from '../../operations/limit-status.js'
import { OVER_LIMIT } from '../../store/activity.js'
import { renewAllowance } from '../../store/allowance.js'
import type { Database } from '../../store/database.js'
import type { Viewer } from '../sign-in/session.js'
import type { ServedSite } from '../site.js'
import { type KeyLists, keyListsOf, searchIn } from './key-lists.js'
import { type Address, type ListPage, readPage } from './paging.js'

export interface CallRow {
  at: Date
  key: string
  user: string | null
  tool: string
  outcome: string
  count: number
}

export interface LedgerRow {
  id: string
  at: Date
  kind: string
  amount: string
  balance: string
  key: string | null
  user: string | null
  tool: string | null
  note: string | null
}

export interface Spending {
  /** Oldest first, ending today. */
  days: { day: string; spent: number }[]
  ledger: ListPage<LedgerRow>
}

/** All that Settings shows to one viewer. */
export interface Overview extends KeyLists, Address {
  calls: ListPage<CallRow>
  limits: AccountLimits
  /** Null for a service without credits. */
  spending: Spending | null
}

export const CHART_DAYS = 30
const PAGE_ROWS = 15
const MOST_KEYS_READ = 25
const POSITION = /^[\w ,.:+/-]{1,400}$/
const POSITIONS = ['keys', 'apps', 'ended', 'disconnected', 'calls', 'before']

async function recentCalls(
  database: Database,
  { account, user }: Viewer,
  query: URLSearchParams,
): Promise<ListPage<CallRow>> {
  const list = {
    parameter: 'calls',
    table: 'activity',
    columns: database.sql`
      last_at as at, (select name from lintel.keys where id = key_id) as key, of_user as "user", tool, outcome, count`,
    scope: { ...(user !== null && { of_user: user }), of_account: account.id },
    // Not by last_at, which moves while the minute lasts.
    order: { minute: 'timestamptz', key_id: 'uuid', tool: 'text', outcome: 'text' },
    // Such a call has a row of its own too.
    filter: database.sql`not starts_with(outcome, ${`${OVER_LIMIT} `})`,
    size: PAGE_ROWS,
  }
  const page = await readPage<CallRow>(database, list, query)
  return { ...page, rows: page.rows.toSorted((a, b) => b.at.getTime() - a.at.getTime()) }
}

async function spendingOf(database: Database, { account, user }: Viewer, query: URLSearchParams): Promise<Spending> {
  const { sql } = database
  // This visits each key. A running total would spare the page that, but cost every paid call a write.
  const days = await readByIndex(
    database,
    sql<Spending['days']>`
    select to_char(today - ago, 'YYYY-MM-DD') as day, coalesce(spent, 0)::float8 as spent
    from lintel.today() today
    cross join generate_series(${CHART_DAYS - 1}::integer, 0, -1) ago
    left join (
      select day, sum(spent) as spent from lintel.keys, lateral (
        select day, spent from lintel.daily_spending where key_id = keys.id and day > (select lintel.today()) - ${CHART_DAYS}::integer offset 0
      ) of_key
      where account_id = ${account.id} and ${user === null ? sql`true` : sql`user_id = ${user}`}
      group by day
    ) spending on spending.day = today - ago
    order by ago desc`,
  )
  const ledger = {
    parameter: 'before',
    table: 'ledger',
    columns: sql`
      id, at, kind, amount, balance, tool, note, (select name from lintel.keys where id = key_id) as key,
      (select user_id from lintel.keys where id = key_id) as "user"`,
    scope: { account_id: account.id },
    order: { id: 'bigint' },
    filter: user === null ? undefined : sql`(select user_id from lintel.keys where id = key_id) = ${user}`,
    size: PAGE_ROWS,
  }
  return { days, ledger: await readPage(database, ledger, query) }
}

/** What an address says of where each list is, and of the search. */
export function placeIn(asked: URLSearchParams): URLSearchParams {
  const place = new URLSearchParams()
  for (const name of POSITIONS) {
    const position = asked.get(name)
    if (position !== null && POSITION.test(position)) place.set(name, position)
  }
  const search = searchIn(asked)
  if (search !== '') place.set('find', search)
  return place
}

export async function overviewFor(
  site: Pick<ServedSite, 'definition' | 'settings' | 'database' | 'paths' | 'activity'>,
  viewer: Viewer,
  asked: URLSearchParams,
): Promise<Overview> {
  const query = placeIn(asked)
  await site.activity.flush()
  if (site.definition.credits) await renewAllowance(site.database, site.definition, viewer.account.id)
  return {
    path: site.paths.keys,
    query,
    ...(await keyListsOf(site, viewer, query)),
    calls: await recentCalls(site.database, viewer, query),
    limits: await readAccountLimits(site.database, site.definition, viewer, MOST_KEYS_READ),
    spending: site.definition.credits && (await spendingOf(site.database, viewer, query)),
  }
}
