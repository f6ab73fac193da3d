import { randomBytes } from 'node:crypto'
import type { Database } from './database.js'

export async function readSetting({ sql, guard }: Database, name: string): Promise<string | undefined> {
  const [row] = await guard(sql`select value from lintel.settings where name = ${name}`)
  return row?.value
}

export async function writeSetting({ sql, guard }: Database, name: string, value: string): Promise<void> {
  await guard(sql`
    insert into lintel.settings values (${name}, ${value})
    on conflict (name) do update set value = excluded.value`)
}

/** The stored value, or the one given if there is none yet. Instances that race end up with the same. */
async function ensureSetting(database: Database, name: string, value: string): Promise<string> {
  await database.guard(database.sql`insert into lintel.settings values (${name}, ${value}) on conflict do nothing`)
  return (await readSetting(database, name)) as string
}

export function ensureSecret(database: Database, name: string): Promise<string> {
  return ensureSetting(database, name, randomBytes(32).toString('base64url'))
}
