import { fileURLToPath } from 'node:url'
import { PostgresError, type TransactionSql } from 'postgres'
import { cleanConnection } from './connection.js'
import type { Database } from './database.js'
import { LintelError } from './errors.js'
import { installFunctions } from './functions.js'
import { type Applied, type Comparison, compare, type Migration, readMigrations } from './migration-files.js'
import { isLockFailure, migrationTurn } from './migration-turn.js'
import {
  type Flaw,
  flawsOfOwnedTables,
  isSameFlaw,
  keepToUsers,
  mendOwnedTables,
  noteOwnership,
  type UserTable,
} from './owned-tables.js'

/** What a service asks of its database. */
export interface Schema {
  service: string
  folder: string
  userTables: UserTable[]
}

const OWN_MIGRATIONS = fileURLToPath(new URL('migrations', import.meta.url))
const BOOKKEEPING = fileURLToPath(new URL('bookkeeping.sql', import.meta.url))

async function apply(sql: TransactionSql, { source, name, path, text, checksum }: Migration): Promise<void> {
  // For a user named lintel, "$user" would put new tables in Lintel's own schema, where handlers do not look.
  await sql`
    select set_config('search_path', string_agg(quote_ident(schema), ','), true)
    from unnest(array_remove(current_schemas(false), 'lintel')) schema`
  try {
    // Many files are wrapped in a transaction of their own, whose end would keep a migration that is then refused.
    await sql.unsafe(text.trimEnd().replace(/(;[ \t]*|\n)commit;?$/i, '$1'))
    await sql`set constraints all immediate`
  } catch (error) {
    if (!(error instanceof PostgresError) || isLockFailure(error)) throw error
    const line = error.position ? `:${text.slice(0, Number(error.position)).split('\n').length}` : ''
    const advice =
      source === 'lintel' && error.code === '42501'
        ? ' Give this user CREATEROLE, or have an administrator run: create role lintel_handler; grant lintel_handler to THE_USER.'
        : ''
    throw new LintelError('setup', `${path}${line}: ${error.message}. Nothing in that file was applied.${advice}`)
  }
  await sql`insert into lintel.migrations (source, name, checksum) values (${source}, ${name}, ${checksum})`
}

async function claimFor(sql: TransactionSql, service: string): Promise<void> {
  await sql`insert into lintel.service (name) values (${service}) on conflict do nothing`
  const [owner] = await sql`select name from lintel.service`
  if (owner?.name !== service) {
    throw new LintelError(
      'setup',
      `This database belongs to the service "${owner?.name}", and each service needs its own. ` +
        `If you renamed it, run: update lintel.service set name = '${service}'.`,
    )
  }
}

function recorded(sql: TransactionSql, source: Migration['source']): Promise<Applied[]> {
  return sql<Applied[]>`select name, checksum from lintel.migrations where source = ${source} order by applied_at, name`
}

/** In one statement, since files may have swapped their names. */
async function recordNames(sql: TransactionSql, renamed: Comparison['renamed']): Promise<void> {
  if (renamed.length === 0) return
  await sql`
    with old as (
      delete from lintel.migrations
      using unnest(${renamed.map(({ from }) => from)}::text[], ${renamed.map(({ to }) => to)}::text[]) renamed (was, now)
      where source = 'service' and name = was
      returning source, now, checksum, applied_at
    )
    insert into lintel.migrations select * from old order by applied_at`
}

/** Lintel's tables and its functions change together, so running instances never meet one without the other. */
async function upgradeLintel(sql: TransactionSql, service: string): Promise<Migration[]> {
  const [found] = await sql`select to_regclass('lintel.migrations') as bookkeeping`
  if (!found?.bookkeeping) await sql.file(BOOKKEEPING)
  await claimFor(sql, service)
  const { pending, missing } = compare(readMigrations('lintel', OWN_MIGRATIONS), await recorded(sql, 'lintel'), false)
  if (missing[0]) {
    throw new LintelError(
      'setup',
      `A newer Lintel has migrated this database (${missing[0].name}). Upgrade Lintel to use it.`,
    )
  }
  for (const migration of pending) await apply(sql, migration)
  await installFunctions(sql)
  await noteOwnership(sql)
  return pending
}

/**
 * Refuses a migration that opens a way between accounts, unless a later one sees to it: a file that was applied
 * elsewhere cannot be edited, and must still run on a new database.
 */
async function applyChecked(
  sql: TransactionSql,
  database: Database,
  migration: Migration,
  later: Migration[],
): Promise<void> {
  const old = await flawsOfOwnedTables(sql)
  const [{ patience } = {}] = await sql`select current_setting('lock_timeout') as patience`
  await apply(sql, migration)
  await cleanConnection(database)(sql)
  await sql`select set_config('lock_timeout', ${patience}, true)`

  const added = (await flawsOfOwnedTables(sql)).filter((flaw) => !old.some((other) => isSameFlaw(flaw, other)))
  const refused = added.filter((flaw) => !later.some(({ text }) => flaw.isAddressedBy(text)))
  if (refused.length > 0) {
    throw new LintelError(
      'setup',
      `${refused.map(({ advice }) => `${migration.path}: ${advice}\n`).join('')}Nothing in that file was applied. If ` +
        'another database has applied it already, leave it as it is and do this in a new migration.',
    )
  }
  for (const { id, name } of added) {
    await sql`insert into lintel.awaited_mends values (${id}, ${name}) on conflict do nothing`
  }
  const next = (await schemaVersionOf(sql)) + 1
  await sql.unsafe(
    `create or replace function lintel.schema_version() returns integer language sql stable return ${next}`,
  )
}

/** After the last migration: what was let through for a later one to mend must be gone. */
async function assertMended(sql: TransactionSql): Promise<void> {
  const awaited = await sql<Pick<Flaw, 'id' | 'name'>[]>`delete from lintel.awaited_mends returning id, name`
  if (awaited.length === 0) return
  const left = (await flawsOfOwnedTables(sql)).filter((flaw) => awaited.some((other) => isSameFlaw(flaw, other)))
  if (left.length === 0) return
  throw new LintelError('setup', `${left.map(({ advice }) => `${advice}\n`).join('')}Do this in a new migration.`)
}

async function schemaVersionOf(sql: TransactionSql): Promise<number> {
  const [row] = await sql`select lintel.schema_version() as version`
  return row?.version
}

/** Brings Lintel's own schema up to date, then the service's. Returns the names of the migrations that it applied. */
export async function migrate(database: Database, { service, folder, userTables }: Schema): Promise<string[]> {
  const files = readMigrations('service', folder)
  const done = await migrationTurn(database, (sql) => upgradeLintel(sql, service))
  for (;;) {
    const applied = await migrationTurn(database, async (sql) => {
      const { pending, renamed } = compare(files, await recorded(sql, 'service'), database.embedded)
      await recordNames(sql, renamed)
      const [next, ...later] = pending
      if (next) await applyChecked(sql, database, next, later)
      await mendOwnedTables(sql)
      if (next) return [next]
      await assertMended(sql)
      await keepToUsers(sql, userTables)
      database.schemaVersion = await schemaVersionOf(sql)
      return []
    })
    if (applied.length === 0) return done.map(({ source, name }) => `${source}/${name}`)
    done.push(...applied)
  }
}
