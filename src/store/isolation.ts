import type { Database } from './database.js'
import { LintelError } from './errors.js'
import { release } from './functions.js'
import { adviceOnDisowned, keysAcrossAccounts, type UserTable } from './owned-tables.js'
import { writeSetting } from './settings.js'

/** By the kinds that the SQL function `exposures` gives. */
const ADVICE = {
  table: (name: string) =>
    `the table ${name}: call lintel.own('${name}') or lintel.share('${name}'), and do not grant TRUNCATE`,
  view: (name: string) => `the view ${name}: run "alter view ${name} set (security_invoker = true)"`,
  unprotectable: (name: string) => `${name}, which cannot have row-level security: revoke the role's rights on it`,
  disowned: adviceOnDisowned,
  rule: (name: string) => `the rules on ${name}, which run with its owner's rights: replace them with triggers`,
  relative: (name: string) =>
    `the table ${name}, which shows an owned table's rows as its parent, partition or heir: call lintel.own('${name}'), ` +
    "or revoke the role's rights on it",
}

export async function assertIsolated({ sql }: Database): Promise<void> {
  const exposed = await sql<{ name: string; kind: keyof typeof ADVICE }[]>`
    select name, kind from ${release(sql)}.exposures() order by name`
  if (exposed.length === 0) return
  const lines = exposed.map(({ name, kind }) => `\n  ${ADVICE[kind](name)}`).join('')
  throw new LintelError(
    'setup',
    `Handlers could reach other accounts' rows without row-level security. In a new migration, mend:${lines}`,
  )
}

async function privilegedFunctions({ sql }: Database): Promise<string[]> {
  const found = await sql`select name, is_definer from ${release(sql)}.privileged_functions() order by name`
  const warning = (isDefiner: boolean, which: string): string[] => {
    const names = found.filter((row) => row.is_definer === isDefiner).map((row) => row.name)
    return names.length === 0 ? [] : [`${which}, so each must keep to the right account itself: ${names.join(', ')}.`]
  }
  return [
    ...warning(true, 'Handlers can run these security definer functions on owned tables, past row-level security'),
    ...warning(false, "A foreign key's cascade runs these triggers on owned tables, past row-level security"),
  ]
}

/** Looking reads the whole table, so a reference that was once found clean is not looked at again. */
async function crossingRows(database: Database): Promise<string[]> {
  const { sql } = database
  const warnings: string[] = []
  const unchecked = await sql`
    select query, setting
    from ${release(sql)}.crossing_rows() query, concat('no crossing rows ', md5(query)) setting
    where not exists (select from lintel.settings where name = setting)`
  for (const { query, setting } of unchecked) {
    const crossing = await sql.unsafe(`select from (${query}) crossing limit 1`)
    if (crossing.length === 0) await writeSetting(database, setting, query)
    else
      warnings.push(`Some rows refer to another account's, which can stop its deletes. Delete or mend them: ${query}`)
  }
  return warnings
}

/** The policy is never dropped unasked: an instance with an older spec would open the rows to every user. */
async function leftoverUserPolicies({ sql }: Database, userTables: UserTable[]): Promise<string[]> {
  const leftover = await sql`
    select polrelid::regclass::text as name from pg_policy
    where polname = 'lintel_user'
      and polrelid not in (
        select ${release(sql)}.with_descendants(array_agg(${release(sql)}.find_table(name)::oid))
        from unnest(${userTables.map(({ table }) => table)}::text[]) name
        where ${release(sql)}.find_table(name) is not null
      )`
  return leftover.map(
    ({ name }) =>
      `The rows of ${name} are still private to their users, though no resource has visibility: user for it. To share ` +
      `them within the account, run "drop policy if exists lintel_user on ${name}" in a new migration.`,
  )
}

/** What a running service's operator should know of its tables, none of which stops it. */
export async function isolationWarnings(database: Database, userTables: UserTable[]): Promise<string[]> {
  return [
    ...(await privilegedFunctions(database)),
    ...(await keysAcrossAccounts(database.sql)).map(({ advice }) => advice),
    ...(await crossingRows(database)),
    ...(await leftoverUserPolicies(database, userTables)),
  ]
}
