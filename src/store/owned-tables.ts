import type { ISql } from 'postgres'
import { LintelError } from './errors.js'
import { release } from './functions.js'

/** The table of a resource with `visibility: user`. */
export interface UserTable {
  resource: string
  table: string
}

export interface KeyAcrossAccounts {
  id: number
  name: string
  table: string
}

const literal = (text: string): string => `'${text.replaceAll("'", "''")}'`

/** Brings Lintel's policies and reference guards in line with what the service's migrations have made. */
export async function mendOwnedTables(sql: ISql): Promise<void> {
  await sql`select ${release(sql)}.mend_policies(), ${release(sql)}.mend_reference_guards()`
}

export async function keepToUsers(sql: ISql, tables: UserTable[]): Promise<void> {
  for (const { resource, table } of tables) {
    const [row] = await sql`select ${release(sql)}.keep_to_user(to_regclass(${table})) as kept`
    if (row?.kept) continue
    throw new LintelError(
      'setup',
      `The resource "${resource}" has visibility: user, so its table ${table} needs a column "user_id text", and a ` +
        `call of lintel.own('${table}'). Add what it lacks in a new migration.`,
    )
  }
}

/** The unique indexes and exclusion constraints through which one account's row can stop another's. */
export function keysAcrossAccounts(sql: ISql): Promise<KeyAcrossAccounts[]> {
  return sql<KeyAcrossAccounts[]>`
    select id, name, table_name as table from ${release(sql)}.keys_across_accounts()
    where kept_apart_by is null order by name`
}

export function adviceOnKey({ name, table }: KeyAcrossAccounts): string {
  return (
    `The index ${name} on the owned table ${table} holds over all accounts, so one account's row can stop another's ` +
    `and show that it exists. Add account_id to its columns or, if that is meant, run ` +
    `"select lintel.across_accounts(${literal(name)})" after making it.`
  )
}
