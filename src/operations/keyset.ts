import type { Fragment, ISql, PendingQuery } from 'postgres'
import type { Database } from '../store/database.js'

/** A stretch of one index, read backwards. Its columns and expressions are SQL, so they never come from a caller. */
export interface Keyset {
  /** The index's first columns, with the value that each must have. */
  scope: Record<string, string>
  /** Its other columns, which together tell any two rows apart. */
  order: string[]
  /** The values of `order` in the last row of the page before. */
  before?: Fragment
}

const SLOW_WAYS = ['enable_sort', 'enable_seqscan', 'enable_bitmapscan', 'jit']

/** A key's user, as the indexes have it. */
export const KEY_USER = "coalesce(user_id, '')"

/** When a key stops working, as the indexes have it. */
export const KEY_END = "least(revoked_at, expires_at, 'infinity')"

export function keyset(sql: ISql, { scope, order, before }: Keyset): { within: Fragment; descending: Fragment } {
  const [first, ...others] = Object.entries(scope)
  // With "=" Postgres drops the column from the order, and may then walk a wider index through other accounts' rows.
  const leading = first ? sql`${sql.unsafe(first[0])} = any(${[first[1]]})` : sql`true`
  const scoped = others.reduce((all, [column, value]) => sql`${all} and ${sql.unsafe(column)} = ${value}`, leading)
  const columns = first ? [first[0], ...order] : order
  return {
    within: before ? sql`${scoped} and (${sql.unsafe(order.join(', '))}) < (${before})` : scoped,
    descending: sql.unsafe(columns.map((column) => `${column} desc`).join(', ')),
  }
}

/**
 * Runs a query that an index can answer in order. Where statistics are stale, or missing as in the embedded database,
 * Postgres would otherwise fetch all of an account's rows and sort them.
 */
export function readByIndex<Shape extends object>(database: Database, query: PendingQuery<Shape[]>): Promise<Shape[]> {
  return readWithout(['enable_incremental_sort', ...SLOW_WAYS], database, query)
}

/** The same where an index gives the first column's order, and each value's rows are sorted as they come. */
export function readInGroups<Shape extends object>(database: Database, query: PendingQuery<Shape[]>): Promise<Shape[]> {
  return readWithout(SLOW_WAYS, database, query)
}

async function readWithout<Shape extends object>(
  settings: string[],
  { sql, guard }: Database,
  query: PendingQuery<Shape[]>,
): Promise<Shape[]> {
  const planning = sql`select set_config(name, 'off', true) from unnest(${settings}::text[]) name`
  const [, rows] = await guard(sql.batch([planning, query]))
  return rows as Shape[]
}
