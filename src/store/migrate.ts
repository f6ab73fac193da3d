import { PostgresError, type TransactionSql } from 'postgres'
import { readAsset, readAssetFolder } from './assets.js'
import { cleanConnection } from './connection.js'
import type { Database } from './database.js'
import { LintelError } from './errors.js'
import { installFunctions } from './functions.js'
import { adviceOnOwnership, ensureHandlerRole, recordHandlerRights } from './handler-role.js'
import { compare, type Migration, type MigrationFolder, migrationsIn } from './migration-files.js'
import { assertCanWorkWith, record, recorded, recordNames } from './migration-records.js'
import { isLockFailure, migrationTurn } from './migration-turn.js'
import {
  assertKeptToUsers,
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
  folder: MigrationFolder
  userTables: UserTable[]
}

const OWN_MIGRATIONS = 'store/migrations'

async function apply(sql: TransactionSql, migration: Migration): Promise<void> {
  const { path, text } = migration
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
    const message = `${path}${line}: ${error.message}. Nothing in that file was applied.`
    throw new LintelError('setup', message, { cause: error })
  }
  await record(sql, migration)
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

/**
 * An admission reads this view and then writes to tables that an earlier migration of the same transaction may have
 * locked, so the view's lock must come first. `lock` would take its tables too, and wait for every running call.
 */
async function lockLiveTokensFor(sql: TransactionSql, pending: Migration[]): Promise<void> {
  if (!pending.some(({ text }) => text.includes('replace view lintel.live_tokens'))) return
  await sql`alter view if exists lintel.live_tokens reset (security_barrier)`
}

/**
 * A call that holds one of these may wait for any table that an earlier migration of the same transaction has locked.
 * Under steady load one always would, so those that a later migration alters are locked first, in a paid call's order.
 */
async function lockCallTablesFor(sql: TransactionSql, pending: Migration[]): Promise<void> {
  for (const table of ['lintel.balances', 'lintel.holds', 'lintel.ledger', 'lintel.audit']) {
    if (!pending.some(({ text }) => text.includes(`alter table ${table}`))) continue
    const [found] = await sql`select to_regclass(${table}) as id`
    if (found?.id) await sql.unsafe(`lock ${table}`)
  }
}

/** Lintel's tables and its functions change together, so running instances never meet one without the other. */
async function upgradeLintel(sql: TransactionSql, service: string): Promise<{ done: Migration[]; isOlder: boolean }> {
  const [found] = await sql`select to_regclass('lintel.migrations') as bookkeeping`
  if (!found?.bookkeeping) await sql.unsafe(readAsset('store/bookkeeping.sql'))
  await claimFor(sql, service)
  const own = migrationsIn('lintel', { path: `lintel/${OWN_MIGRATIONS}`, files: readAssetFolder(OWN_MIGRATIONS) })
  const { pending, missing } = compare(own, await recorded(sql, 'lintel'), false)
  assertCanWorkWith('lintel', missing)
  await ensureHandlerRole(sql)
  await lockLiveTokensFor(sql, pending)
  await lockCallTablesFor(sql, pending)
  for (const migration of pending) await apply(sql, migration)
  const isOlder = await installFunctions(sql, missing.length > 0)
  if (!isOlder) await noteOwnership(sql)
  return { done: pending, isOlder }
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

/** Applies the service's next migration or, if there is none, finishes. An older Lintel mends only what it applies. */
async function advance(
  sql: TransactionSql,
  database: Database,
  { files, userTables, isOlder }: { files: Migration[]; userTables: UserTable[]; isOlder: boolean },
): Promise<Migration | undefined> {
  const { pending, renamed, missing, isBehind } = compare(files, await recorded(sql, 'service'), database.embedded)
  assertCanWorkWith('service', missing)
  await recordNames(sql, renamed)
  const [next, ...later] = pending
  if (next) await applyChecked(sql, database, next, later)
  if (next || !isOlder) await mendOwnedTables(sql)
  if (next) return next

  if (isBehind) await assertKeptToUsers(sql, userTables, String(missing.at(-1)?.name))
  else {
    await assertMended(sql)
    await keepToUsers(sql, userTables)
  }
  await recordHandlerRights(sql)
  database.schemaVersion = await schemaVersionOf(sql)
  return undefined
}

async function explainDenial({ sql }: Database, error: unknown): Promise<unknown> {
  const cause = error instanceof LintelError ? error.cause : error
  if (!(cause instanceof PostgresError)) return error
  if (cause.code === '25006') {
    return new LintelError('unavailable', 'The database is read-only or a standby. Check DATABASE_URL.', { cause })
  }
  return (cause.code === '42501' && (await adviceOnOwnership(sql, (error as Error).message))) || error
}

/** Brings Lintel's own schema up to date, then the service's. Returns the names of the migrations that it applied. */
export async function migrate(database: Database, { service, folder, userTables }: Schema): Promise<string[]> {
  const files = migrationsIn('service', folder)
  try {
    const { done, isOlder } = await migrationTurn(database, (sql) => upgradeLintel(sql, service))
    for (;;) {
      const applied = await migrationTurn(database, (sql) => advance(sql, database, { files, userTables, isOlder }))
      if (!applied) return done.map(({ source, name }) => `${source}/${name}`)
      done.push(applied)
    }
  } catch (error) {
    throw await explainDenial(database, error)
  }
}
