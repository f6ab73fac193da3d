import { hash } from 'node:crypto'
import type { ISql, TransactionSql } from 'postgres'
import { LINTEL_VERSION, readAsset } from './assets.js'

/** Each may use the ones before it. */
const FILES = [
  'basics',
  'triggers',
  'limits',
  'levels',
  'give-back',
  'denials',
  'admission',
  'activity',
  'allowance',
  'bounds',
  'usage',
  'credits',
  'files',
  'oauth',
  'consent',
  'service-keys',
  'terms',
  'sweep',
  'connection',
  'policies',
  'keys-and-references',
  'exposure',
  'rights',
  'removal',
  'fixtures',
  'public',
  'first-release',
]

const SOURCE = FILES.map((name) => readAsset(`store/functions/${name}.sql`))
  .join('\n')
  .replaceAll('\r\n', '\n')

/**
 * What the files call `lintel_release`. Any edit gives another name, so running instances keep the functions that they
 * started with. The few in the schema `lintel` are replaced in place, because tables and services name them.
 */
export const FUNCTIONS_SCHEMA = `lintel_${hash('sha256', SOURCE).slice(0, 12)}`

/** The schema of this release's functions, to stand before a function's name in a query. */
export const release = (sql: ISql) => sql.identifier(FUNCTIONS_SCHEMA)

/** Without a suffix such as -beta, which would sort after its release. */
const VERSION = LINTEL_VERSION.replace(/[-+].*/, '')

async function install(sql: TransactionSql, source: string): Promise<void> {
  await sql`create schema if not exists ${release(sql)}`
  // A call cleans its connection while it still has the handlers' role. The role has no rights on Lintel's tables.
  await sql`grant usage on schema ${release(sql)} to lintel_handler`
  await sql.unsafe(source.replaceAll('lintel_release', FUNCTIONS_SCHEMA))
}

function withoutSharedFunctions(source: string): string {
  return source
    .split(/^(?=create )/m)
    .filter((statement) => !statement.startsWith('create or replace function lintel.'))
    .join('')
}

/**
 * Installs this release's functions, but leaves those in `lintel` as a newer release made them. Resolves to whether
 * there is such a release. Dropping its schema gives the database back to this one.
 */
export async function installFunctions(sql: TransactionSql, hasUnknownMigrations: boolean): Promise<boolean> {
  const [found] = await sql`
    select
      to_regnamespace(${FUNCTIONS_SCHEMA}) is not null as is_installed,
      (select value from lintel.settings where name = 'functions') as in_place,
      (
        select value from lintel.settings
        where name = 'newest release' and to_regnamespace(split_part(value, ' ', 1)) is not null
      ) as newest`
  const [schema = FUNCTIONS_SCHEMA, version = ''] = found?.newest?.split(' ') ?? []
  const lead = version.localeCompare(VERSION, 'en', { numeric: true })
  // Of two builds with one version, the one that came to this database first is the older.
  const isOlder = lead > 0 || (lead === 0 && (found?.is_installed || hasUnknownMigrations))
  if (schema !== FUNCTIONS_SCHEMA && isOlder) {
    if (!found?.is_installed) await install(sql, withoutSharedFunctions(SOURCE))
    return true
  }
  if (found?.is_installed && found.in_place === FUNCTIONS_SCHEMA && schema === FUNCTIONS_SCHEMA && lead >= 0)
    return false
  await install(sql, SOURCE)
  await sql`
    insert into lintel.settings
    values ('functions', ${FUNCTIONS_SCHEMA}), ('newest release', ${`${FUNCTIONS_SCHEMA} ${VERSION}`})
    on conflict (name) do update set value = excluded.value`
  return false
}
