import type { Row } from 'postgres'
import type { Database } from '../store/database.js'
import { isUuid } from '../store/uuid.js'
import { type AccountRef, accountIdOf } from './account-lookup.js'
import { checkedText, invalid } from './input.js'
import { assertOptions, type OptionRules } from './options.js'

export interface RequestSearch {
  /** Only this account's entries are read, which is quicker. */
  account?: AccountRef
}

/** An entry that was found without its account being named. The name is null once the account is removed. */
export type WithAccount<Entry> = Entry & { account: string | null }

const SEARCH: OptionRules<RequestSearch> = { account: 'to search every account' }
const REQUEST_ID_IN = { ledger: 'request_id', audit: "(detail ->> 'requestId')" }

function checkedRequestId(given: string): string {
  const id = checkedText('A request id', given).trim().toLowerCase()
  if (isUuid(id.replace(/\.\d+$/, ''))) return id
  throw invalid(`${JSON.stringify(given)} is not a request id. Give the value of an answer's X-Request-Id header.`)
}

/**
 * One request's entries, newest first. A batch's calls are ID.1, ID.2 and so on. It reads through the table: an index
 * of random ids would cost every acting call a write, for a question that is seldom asked.
 */
export async function entriesOfRequest(
  database: Database,
  table: keyof typeof REQUEST_ID_IN,
  requestId: string,
  search: RequestSearch,
): Promise<Row[]> {
  const { sql, guard } = database
  assertOptions(search, SEARCH)
  const id = checkedRequestId(requestId)
  const accountId = search.account === undefined ? undefined : await accountIdOf(database, search.account)
  return guard(sql`
    select *, (select name from lintel.accounts where id = account_id) as account
    from (
      select * from ${sql.identifier('lintel', table)}
      where starts_with(${sql.unsafe(REQUEST_ID_IN[table])} || '.', ${`${id}.`})
        and ${accountId ? sql`account_id = ${accountId}` : sql`true`}
      offset 0
    ) found
    order by id desc`)
}
