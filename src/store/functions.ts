import { hash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import type { ISql, TransactionSql } from 'postgres'

/** Each may use the ones before it. */
const FILES = [
  'basics',
  'triggers',
  'limits',
  'admission',
  'activity',
  'credits',
  'files',
  'oauth',
  'sweep',
  'connection',
  'policies',
  'keys-and-references',
  'exposure',
  'removal',
  'public',
  'first-release',
]

const SOURCE = FILES.map((name) => readFileSync(new URL(`functions/${name}.sql`, import.meta.url), 'utf8'))
  .join('\n')
  .replaceAll('\r\n', '\n')

/**
 * What the files call `lintel_release`. Any edit gives another name, so running instances keep the functions that they
 * started with. The few in the schema `lintel` are replaced in place, because tables and services name them.
 */
export const FUNCTIONS_SCHEMA = `lintel_${hash('sha256', SOURCE).slice(0, 12)}`

/** The schema of this release's functions, to stand before a function's name in a query. */
export const release = (sql: ISql) => sql.identifier(FUNCTIONS_SCHEMA)

export async function installFunctions(sql: TransactionSql): Promise<void> {
  const [installed] = await sql`
    select from lintel.settings where name = 'functions' and value = ${FUNCTIONS_SCHEMA} and to_regnamespace(${FUNCTIONS_SCHEMA}) is not null`
  if (installed) return
  await sql`create schema if not exists ${release(sql)}`
  // A call cleans its connection while it still has the handlers' role. The role has no rights on Lintel's tables.
  await sql`grant usage on schema ${release(sql)} to lintel_handler`
  await sql.unsafe(SOURCE.replaceAll('lintel_release', FUNCTIONS_SCHEMA))
  await sql`
    insert into lintel.settings values ('functions', ${FUNCTIONS_SCHEMA})
    on conflict (name) do update set value = excluded.value`
}
