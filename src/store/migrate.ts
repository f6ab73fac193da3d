import { hash } from 'node:crypto'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { PostgresError, type TransactionSql } from 'postgres'
import type { Database } from './database.js'
import { LintelError } from './errors.js'

interface Migration {
  source: 'lintel' | 'service'
  name: string
  path: string
  text: string
  checksum: string
}

type Applied = Pick<Migration, 'source' | 'name' | 'checksum'>

const OWN_MIGRATIONS = fileURLToPath(new URL('migrations', import.meta.url))
const BOOKKEEPING = fileURLToPath(new URL('bookkeeping.sql', import.meta.url))

/** A file that an editor has only just made. Recorded as applied, it could never be given its statements. */
function isBlank(text: string): boolean {
  return text.split('\n').every((line) => /^\s*(--|$)/.test(line))
}

function readMigrations(source: Migration['source'], folder: string): Migration[] {
  if (!existsSync(folder)) return []
  return readdirSync(folder)
    .filter((name) => /^[^.].*\.sql$/i.test(name))
    .sort(new Intl.Collator('en', { numeric: true }).compare)
    .map((name) => {
      const path = join(folder, name)
      // A checkout with other line endings is the same migration.
      const text = new TextDecoder().decode(readFileSync(path)).replaceAll('\r\n', '\n')
      return { source, name, path, text, checksum: hash('sha256', text) }
    })
    .filter(({ text }) => !isBlank(text))
}

function pendingOf(migrations: Migration[], applied: readonly Applied[], embedded: boolean): Migration[] {
  const pending = new Map(migrations.map((migration) => [`${migration.source}/${migration.name}`, migration]))
  for (const { source, name, checksum } of applied) {
    const migration = pending.get(`${source}/${name}`)
    pending.delete(`${source}/${name}`)
    if (!migration && source === 'lintel') {
      throw new LintelError('setup', `A newer Lintel has migrated this database (${name}). Upgrade Lintel to use it.`)
    }
    if (migration && migration.checksum !== checksum) {
      const afresh = embedded
        ? ' Or start with an empty database: stop the server and delete .lintel (LINTEL_DATA_DIR).'
        : ''
      throw new LintelError(
        'setup',
        `${migration.path} has changed since it was applied to this database. Restore it, and put the change in a new file.${afresh}`,
      )
    }
  }
  return [...pending.values()]
}

async function apply(sql: TransactionSql, { source, name, path, text, checksum }: Migration): Promise<void> {
  // For a user named lintel, "$user" would put new tables in Lintel's own schema, where handlers do not look.
  await sql`
    select set_config('search_path', string_agg(quote_ident(schema), ','), true)
    from unnest(array_remove(current_schemas(false), 'lintel')) schema`
  try {
    await sql.unsafe(text)
  } catch (error) {
    if (!(error instanceof PostgresError)) throw error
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

/** Applies Lintel's migrations, then the service's, one transaction each. Returns the names of those applied. */
export async function migrate(database: Database, service: string, serviceFolder: string): Promise<string[]> {
  const migrations = [...readMigrations('lintel', OWN_MIGRATIONS), ...readMigrations('service', serviceFolder)]
  const done: string[] = []
  for (;;) {
    const applied = await database.sql.begin(async (sql) => {
      // Instances that start together take turns. A lock for the transaction also works behind a pooler.
      await sql`select pg_advisory_xact_lock(hashtextextended('lintel.migrate', 0))`
      const [found] = await sql`select to_regclass('lintel.migrations') as bookkeeping`
      if (!found?.bookkeeping) await sql.file(BOOKKEEPING)
      await claimFor(sql, service)
      const recorded = await sql<Applied[]>`select source, name, checksum from lintel.migrations`
      const [next] = pendingOf(migrations, recorded, database.embedded)
      if (next) await apply(sql, next)
      return next
    })
    if (!applied) return done
    done.push(`${applied.source}/${applied.name}`)
  }
}
