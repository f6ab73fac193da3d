import { createHmac } from 'node:crypto'
import { hashArray } from './arrays.js'
import type { Database } from './database.js'
import type { Denial } from './denials.js'
import { release } from './functions.js'
import { type Lookup, toMicroseconds } from './identify.js'
import { ensureSecret } from './settings.js'
import { SharedTrip } from './shared-trip.js'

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

/** In hex. Unlike Lintel's own tokens these may be short, or be known elsewhere by their plain hash. */
export async function saltedHasher(database: Database): Promise<(token: string) => string> {
  const salt = await ensureSecret(database, 'service-tokens')
  return (token) => createHmac('sha256', salt).update(token).digest('hex')
}

interface Recorded {
  hasAccount: boolean
  /** Set if Lintel itself has ended the key or suspended the account. */
  denial: Denial | null
}

/** Only a new key gets `firstDailyLimit`. */
export async function recordServiceToken(
  { sql, guard }: Database,
  tokenHash: string,
  { externalId, plan, key, shownKey, user, scopes }: Vouched,
  firstDailyLimit: number | null,
): Promise<Recorded> {
  const [row] = await guard(sql<Recorded[]>`
    select has_account as "hasAccount", denial from ${release(sql)}.record_service_token(
      decode(${tokenHash}, 'hex'), ${externalId}, ${plan}, ${key}, ${shownKey}, ${user}, ${scopes}::text[],
      ${firstDailyLimit}
    )`)
  return row as Recorded
}

/** Every instance that remembers the token then asks the service again. Its row stays, to say whose it was. */
export async function expireServiceToken({ sql, guard }: Database, tokenHash: string): Promise<void> {
  await guard(sql`
    update lintel.tokens set expires_at = now() - interval '1 hour' where hash = decode(${tokenHash}, 'hex')`)
}

export async function knowToken({ sql, guard }: Database, lookup: Lookup, rememberMs: number): Promise<void> {
  await guard(sql`
    select ${release(sql)}.know_token(decode(${lookup.tokenHash}, 'hex'), ${lookup.address}, ${toMicroseconds(rememberMs)})`)
}

/** Says of each hash whether a token has it, live or dead. Anybody can cause the question, so all share one trip. */
export function createTokenFinder({ gate, guard, timeoutMs }: Database): SharedTrip<string, boolean> {
  return new SharedTrip(async (hashes) => {
    const rows = await guard(gate`
      select encode(hash, 'hex') as hash from lintel.tokens where hash = any (${hashArray(hashes)}::text::bytea[])`)
    const found = new Set(rows.map((row) => row.hash))
    return hashes.map((hash) => found.has(hash))
  }, timeoutMs)
}

export async function keyOfToken({ sql, guard }: Database, tokenHash: string): Promise<string | undefined> {
  const [token] = await guard(sql`select key_id from lintel.tokens where hash = decode(${tokenHash}, 'hex')`)
  return token?.key_id
}

/** Keys as the service knows them. */
export function serviceKeysOf(
  { sql, guard }: Database,
  which: { keyId: string } | { accountId: string },
): Promise<{ externalId: string; key: string }[]> {
  return guard(sql<{ externalId: string; key: string }[]>`
    select external_id as "externalId", service_key as key from lintel.keys join lintel.accounts on accounts.id = account_id
    where service_key <> '' and ${'keyId' in which ? sql`keys.id = ${which.keyId}` : sql`account_id = ${which.accountId}`}`)
}
