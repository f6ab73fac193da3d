import type { OwnLimits } from '../definition/limits.js'
import type { Database } from './database.js'
import { release } from './functions.js'
import { isoMilliseconds } from './precise-date.js'

/** What an operator has set for one limit of one account. */
export interface OwnTerms {
  max: number | 'unlimited'
  until: string | null
}

/** One account's own number for a limit, which holds in place of its plan's. */
export interface OwnLimit extends OwnTerms {
  limit: string
}

/** Those in force, by the limit's name. */
export async function readOwnTerms({ sql, guard }: Database, accountId: string): Promise<Map<string, OwnTerms>> {
  const rows = await guard(sql`
    select name, max, until from lintel.own_limits
    where account_id = ${accountId} and (until is null or until > now()) order by name`)
  return new Map(
    rows.map(({ name, max, until }) => [name, { max: max ?? 'unlimited', until: until && isoMilliseconds(until) }]),
  )
}

/** As admission has them. */
export function asOwnLimits(terms: Map<string, OwnTerms>): OwnLimits {
  return Object.fromEntries([...terms].map(([name, { max }]) => [name, max === 'unlimited' ? null : max]))
}

/** Null takes them away. Resolves to those that were in force before, if any were. */
export async function changeOwnTerms(
  { sql, guard }: Database,
  accountId: string,
  limit: string,
  terms: OwnTerms | null,
): Promise<OwnTerms | null> {
  const [{ earlier }] = await guard(sql<[{ earlier: OwnTerms | null }]>`
    select ${release(sql)}.change_own_limit(${accountId}, ${limit}, ${terms && JSON.stringify(terms)}::text::jsonb) as earlier`)
  return earlier
}
