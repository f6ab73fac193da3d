// What the lists of activity and of usage have in common. Both go through the accounts in the order of their names.
import type { Fragment } from 'postgres'
import type { Database } from '../store/database.js'
import { type AccountRef, accountIdOf } from './account-lookup.js'
import { checkedDate, invalid } from './input.js'
import type { OptionRules } from './options.js'
import { checkedLimit } from './paging.js'

export interface ReportFilter {
  account?: AccountRef
  /** From this moment on. A day means its start. */
  since?: Date | string
  /** Up to this moment. A day is included. */
  until?: Date | string
  /** How many rows; all of them if left out. */
  limit?: number
  /** Only the rows after the one with this `cursor`. */
  after?: string
}

export const REPORT_FILTER: OptionRules<ReportFilter> = {
  account: 'for every account',
  since: 'to start at the beginning',
  until: 'to go up to now',
  limit: null,
  after: null,
}

interface Selection {
  /** The accounts that the rows may belong to, in order. */
  accounts: Fragment
  /** As Postgres reads a time. `until` is the first moment that is left out. */
  since: string
  until: string
  limit: number | null
  /** A condition on `account.name` and on `position`, the text that orders an account's rows. */
  isAfterCursor: Fragment
}

const DAY_MS = 86_400_000
const CURSOR = /^([ -~]+)\n([^\0]+)$/
const BARE_DAY = /^\d{4}-\d\d-\d\d$/

export const cursorOf = (name: string, position: string): string =>
  Buffer.from(`${position}\n${name}`).toString('base64url')

function placeAt(cursor: string): { name: string; position: string } {
  const [, position, name] = CURSOR.exec(Buffer.from(String(cursor), 'base64url').toString()) ?? []
  if (position && name) return { name, position }
  throw invalid('after must be the cursor of a row of this list.')
}

function endOf(until: Date | string): Date {
  const start = checkedDate('until', until)
  return typeof until === 'string' && BARE_DAY.test(until) ? new Date(start.getTime() + DAY_MS) : start
}

export async function selectionOf(database: Database, filter: ReportFilter): Promise<Selection> {
  const { sql } = database
  const since = filter.since === undefined ? undefined : checkedDate('since', filter.since)
  const until = filter.until === undefined ? undefined : endOf(filter.until)
  if (since && until && since >= until) throw invalid('since must be earlier than until.')
  const after = filter.after === undefined ? undefined : placeAt(filter.after)
  const id = filter.account === undefined ? undefined : await accountIdOf(database, filter.account)
  return {
    accounts: sql`
      select id, name, external_id from lintel.accounts
      where ${id ? sql`id = ${id}` : sql`true`} and ${after ? sql`name >= ${after.name}` : sql`true`}
      order by name`,
    since: since?.toISOString() ?? '-infinity',
    until: until?.toISOString() ?? 'infinity',
    limit: checkedLimit(filter.limit),
    isAfterCursor: after ? sql`(account.name <> ${after.name} or position > ${after.position})` : sql`true`,
  }
}
