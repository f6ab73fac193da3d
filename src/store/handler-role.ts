import { type ISql, PostgresError, type TransactionSql } from 'postgres'
import { readAsset } from './assets.js'
import { LintelError } from './errors.js'
import { release } from './functions.js'

const RIGHTS = 'handler rights'
/** Not allowed, no role to grant, or done just now from another database of the cluster. */
const ROLE_REFUSALS = ['42501', '42704', '42710', '23505']
/** A policy that is there, or an object that was dropped by hand since the record was made. */
const NOTHING_TO_RESTORE = ['42710', '42P01', '3F000']
const NOTHING_TO_GRANT = [...NOTHING_TO_RESTORE, '42883', '42703', '42704']

const sqlFile = (name: string): string => readAsset(`store/${name}`)

async function attempt(sql: TransactionSql, statement: string, tolerated: string[]): Promise<void> {
  try {
    await sql.savepoint((inner) => inner.unsafe(statement))
  } catch (error) {
    if (!(error instanceof PostgresError && tolerated.includes(error.code))) throw error
  }
}

/** The statements without which this user cannot run handlers. */
async function stepsToRole(sql: ISql): Promise<string[]> {
  // From Postgres 16 a member may lack the right to SET ROLE.
  const [role] = await sql`
    select quote_ident(current_user) as member, id is not null as is_made, pg_has_role(id, 'member') as is_member,
      pg_has_role(id, case when current_setting('server_version_num')::int >= 160000 then 'set' else 'member' end) as can_set
    from (select to_regrole('lintel_handler')::oid) handler (id)`
  if (role?.can_set) return []
  const grant = `grant lintel_handler to ${role?.member}${role?.is_member ? ' with set true' : ''};`
  return role?.is_made ? [grant] : ['create role lintel_handler nologin;', grant]
}

/** The statements without which this user cannot use or migrate the database. */
async function stepsToOwnership(sql: ISql): Promise<string[]> {
  const [found] = await sql`
    select quote_ident(current_user) as member, quote_literal(quote_ident(current_user)) as literal,
      quote_ident(datname) as database, pg_has_role(datdba, 'usage') as has_database,
      (select pg_has_role(nspowner, 'usage') from pg_namespace where nspname = 'lintel') as has_tables
    from pg_database where datname = current_database()`
  const steps = found?.has_database ? [] : [`alter database ${found?.database} owner to ${found?.member};`]
  if (found?.has_tables === false) steps.push(sqlFile('hand-over.sql').replace('THE_USER', () => found.literal))
  return steps
}

function askAdministrator(problem: string, steps: string[]): LintelError {
  return new LintelError('setup', `${problem} Have an administrator run this in it:\n\n${steps.join('\n').trimEnd()}`)
}

/** For a start that was denied something: the advice, if the reason is that the database is not this user's. */
export async function adviceOnOwnership(sql: ISql, denial: string): Promise<LintelError | undefined> {
  const steps = await stepsToOwnership(sql)
  if (steps.length === 0) return undefined
  return askAdministrator(
    `${denial.replace(/\.$/, '')}. The user in DATABASE_URL does not own this database or its tables, as after a ` +
      "restore by another user with --no-owner. Make sure that the database is this service's.",
    [...(await stepsToRole(sql)), ...steps],
  )
}

/** Roles belong to the cluster, so a dump has neither this one nor its grant. */
async function ensureRole(sql: TransactionSql): Promise<void> {
  const needed = await stepsToRole(sql)
  if (needed.length === 0) return
  for (const step of needed) await attempt(sql, step, ROLE_REFUSALS)
  const left = await stepsToRole(sql)
  if (left.length === 0) return
  throw askAdministrator(
    'Handlers run as the role lintel_handler, which the user of this database does not have and cannot give itself.',
    // What succeeded is rolled back with this error.
    needed,
  )
}

export async function recordHandlerRights(sql: TransactionSql): Promise<void> {
  await sql`
    insert into lintel.settings
    select ${RIGHTS}, json_agg(statement order by statement)::text from ${release(sql)}.handler_rights() statement
    on conflict (name) do update set value = excluded.value where settings.value <> excluded.value`
}

/** The statements that give back what a restore has left out: the grants to the role, or its policies too. */
async function lostRights(sql: TransactionSql): Promise<string[]> {
  // Nobody grants the schema of the functions by hand, so a repair that was only begun is noticed as well.
  const [lost] = await sql`
    select (select value from lintel.settings where name = ${RIGHTS}) as record
    from pg_namespace
    where nspname in ('lintel', (select value from lintel.settings where name = 'functions'))
      and has_schema_privilege(to_regrole('lintel_handler')::oid, oid, 'usage') is not true`
  if (lost?.record === null) throw await adviceWithoutRecord(sql)
  return lost ? JSON.parse(lost.record) : []
}

/** Sees to it that this user has the handlers' role, and the role its rights, or says what to run. */
export async function ensureHandlerRole(sql: TransactionSql): Promise<void> {
  const [found] = await sql`select to_regclass('lintel.member_names') is not null as has_had_rights`
  const lost = found?.has_had_rights ? await lostRights(sql) : []
  await ensureRole(sql)
  for (const statement of lost) {
    await attempt(sql, statement, statement.startsWith('create policy') ? NOTHING_TO_RESTORE : NOTHING_TO_GRANT)
  }
}

async function adviceWithoutRecord(sql: TransactionSql): Promise<LintelError> {
  const schemas = await sql`
    select format('grant usage on schema %I to lintel_handler;', nspname) as statement
    from pg_namespace where nspname ~ '^lintel(_[0-9a-f]{12})?$'`
  const grants = [...schemas, ...(await sql.unsafe(sqlFile('default-rights.sql')))].map(({ statement }) => statement)
  return askAdministrator(
    'The role lintel_handler has lost its rights in this database, and the dump is too old to hold a record of them. ' +
      'It is best to restore it again, with the role in place and without --no-privileges. The other way gives only ' +
      "Lintel's usual rights, so repeat your migrations' own grants, revokes and policies after it.",
    [...(await stepsToRole(sql)), ...grants],
  )
}
