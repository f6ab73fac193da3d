import type { Database } from './database.js'
import { release } from './functions.js'
import { migrationTurn } from './migration-turn.js'
import { removal } from './removal.js'
import type { Session } from './session.js'

/** What a by-address limit counts a set's requests under. `remove_fixture_set` finds its rows by this form. */
export const addressWithin = (address: string, setId: string): string => `${address}+${setId}`

/** Before each set, as a migration may have shared a table since the last. A new policy locks its table, so it takes a turn. */
export async function keepFixturesApart(database: Database): Promise<void> {
  const { sql, guard } = database
  const open = await guard(sql`select ${release(sql)}.tables_open_to_fixtures()`)
  if (open.length > 0)
    await guard(migrationTurn(database, (turn) => turn`select ${release(turn)}.keep_fixtures_apart()`))
}

/** False when `most` sets are live. */
export async function openSet({ sql, guard }: Database, id: string, expiresAt: Date, most: number): Promise<boolean> {
  const [row] = await guard(sql`select ${release(sql)}.open_fixture_set(${id}, ${expiresAt}, ${most}) as is_open`)
  return row?.is_open
}

/** In the transaction that makes the account, so that none is ever without its mark. */
export async function enrol(session: Session, accountId: string, setId: string): Promise<void> {
  await session.asOwner((sql) => sql`insert into lintel.fixture_accounts values (${accountId}, ${setId})`)
}

export async function forgetUses({ sql, guard }: Database, accountId: string): Promise<void> {
  await guard(sql`select ${release(sql)}.forget_uses(array[${accountId}::uuid])`)
}

export async function setRevocableKey({ sql, guard }: Database, id: string, keyId: string): Promise<void> {
  await guard(sql`update lintel.fixture_sets set revocable_key = ${keyId} where id = ${id}`)
}

export async function revocableKeyOf({ sql, guard }: Database, id: string): Promise<string | undefined> {
  const [key] = await guard(sql`
    select id from lintel.keys where id = (select revocable_key from lintel.fixture_sets where id = ${id})`)
  return key?.id
}

export async function accountsOfSet({ sql, guard }: Database, id: string): Promise<string[]> {
  const rows = await guard(sql`select account_id from lintel.fixture_accounts where set_id = ${id}`)
  return rows.map((row) => row.account_id)
}

export async function keyIsOfSet({ sql, guard }: Database, keyId: string, id: string): Promise<boolean> {
  const rows = await guard(sql`
    select from lintel.keys join lintel.fixture_accounts using (account_id) where keys.id = ${keyId} and set_id = ${id}`)
  return rows.length > 0
}

/** False if there is no such set. */
export async function removeSet(database: Database, id: string): Promise<boolean> {
  const [row] = await removal(database, (sql) => sql`select ${release(sql)}.remove_fixture_set(${id}) as was_there`)
  return row?.was_there
}

/** A set that the service's rules hold on to does not keep the others. */
export async function removeExpiredSets(database: Database): Promise<void> {
  const expired = await database.guard(database.sql`select id from lintel.fixture_sets where expires_at <= now()`)
  const failures: unknown[] = []
  for (const { id } of expired) await removeSet(database, id).catch((error) => failures.push(error))
  if (failures.length > 0) throw failures[0]
}
