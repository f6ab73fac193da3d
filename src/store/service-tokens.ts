import type { Database } from './database.js'
import { release } from './functions.js'
import { type Lookup, toMicroseconds } from './identify.js'

/** What the service's `authenticate` said of a token, once it is checked. */
export interface Vouched {
  externalId: string
  /** For a new account. */
  accountName: string
  /** Null leaves the account's as it is. */
  plan: string | null
  key: string
  /** Empty where `key` would give the token away. */
  shownKey: string
  user: string | null
  scopes: string[]
}

/** Whether the token works now. Null if its account does not exist. */
export async function recordServiceToken(
  { sql, guard }: Database,
  tokenHash: string,
  { externalId, plan, key, shownKey, user, scopes }: Vouched,
): Promise<boolean | null> {
  const [row] = await guard(sql`
    select ${release(sql)}.record_service_token(
      decode(${tokenHash}, 'hex'), ${externalId}, ${plan}, ${key}, ${shownKey}, ${user}, ${scopes}::text[]
    ) as works`)
  return row?.works
}

/** Every instance that remembers the token then asks the service again at its next request. */
export async function forgetServiceToken({ sql, guard }: Database, tokenHash: string): Promise<void> {
  await guard(sql`delete from lintel.tokens where hash = decode(${tokenHash}, 'hex')`)
}

export async function knowToken({ sql, guard }: Database, lookup: Lookup, rememberMs: number): Promise<void> {
  await guard(sql`
    select ${release(sql)}.know_token(decode(${lookup.tokenHash}, 'hex'), ${lookup.address}, ${toMicroseconds(rememberMs)})`)
}

/** Live or dead. */
export async function isStoredToken({ sql, guard }: Database, tokenHash: string): Promise<boolean> {
  return (await guard(sql`select from lintel.tokens where hash = decode(${tokenHash}, 'hex')`)).length > 0
}
