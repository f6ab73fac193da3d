import { hash } from 'node:crypto'
import { fileURLToPath } from 'node:url'
import type { Sql } from 'postgres'

/** The Lintel project that is served. */
export const PROJECT = fileURLToPath(new URL('../project', import.meta.url))
const KEYS_PER_ACCOUNT = 4

/** Only the fault runs' service for limits has `capped`. */
export type Plan = 'roomy' | 'tight' | 'capped'

export interface Terms {
  plan: Plan
  credits: number
  dailyCredits: number | null
}

export const AMPLE: Terms = { plan: 'roomy', credits: 1_000_000_000, dailyCredits: null }

export const tokenOf = (key: number): string => `lintel_${String(key).padStart(48, '0')}`
export const accountOf = (key: number): number => Math.floor(key / KEYS_PER_ACCOUNT)

export function idOf(kind: 'account' | 'key' | 'note', number: number): string {
  return hash('md5', `${kind}${number}`).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')
}

export function keysOf(firstAccount: number, accounts: number): number[] {
  return Array.from({ length: accounts * KEYS_PER_ACCOUNT }, (_, index) => firstAccount * KEYS_PER_ACCOUNT + index)
}

/** For a database that is migrated. */
export async function installSeeding(sql: Sql): Promise<void> {
  await sql.file(fileURLToPath(new URL('seed.sql', import.meta.url)))
}

export async function addAccounts(sql: Sql, first: number, count: number, terms: Terms): Promise<void> {
  await sql`select bench.add_accounts(${first}, ${first + count - 1}, ${terms.plan}, ${terms.credits}, ${terms.dailyCredits})`
}
