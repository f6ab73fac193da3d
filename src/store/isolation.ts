import { PostgresError } from 'postgres'
import type { Database } from './database.js'
import { LintelError } from './errors.js'
import type { Session } from './session.js'

/** Whether the session's caller can see a row for every one of these ids. */
export type IdCheck = (session: Session, ids: string[]) => Promise<boolean>

function adviceFor({ name, kind }: { name: string; kind: string }): string {
  if (kind === 'v') return `the view ${name}: run "alter view ${name} set (security_invoker = true)"`
  if (kind === 'm' || kind === 'f')
    return `${name}, which cannot have row-level security: revoke the role's rights on it`
  return `the table ${name}: call lintel.own('${name}') or lintel.share('${name}'), and do not grant TRUNCATE`
}

export async function assertIsolated({ sql }: Database): Promise<void> {
  const exposed = await sql<{ name: string; kind: string }[]>`select * from lintel.exposed_relations order by name`
  if (exposed.length === 0) return
  const lines = exposed.map((relation) => `\n  ${adviceFor(relation)}`).join('')
  throw new LintelError(
    'setup',
    `Handlers could reach other accounts' rows without row-level security. In a new migration, mend:${lines}`,
  )
}

export async function prepareIdCheck({ sql }: Database, resource: string, table: string): Promise<IdCheck> {
  const [found] = await sql<{ name: string; type: string; readable: boolean }[]>`
    select
      attrelid::regclass::text as name,
      format_type(atttypid, -1) as type,
      has_column_privilege('lintel_handler', attrelid, attnum, 'select') as readable
    from pg_attribute
    where attrelid = to_regclass(${table}) and attname = 'id'`
  if (!found?.readable) {
    throw new LintelError(
      'setup',
      `The resource "${resource}" needs a table ${table} with an id column, and a migration that calls ` +
        `lintel.own('${table}') or lintel.share('${table}') on it.`,
    )
  }
  // Both names come quoted from the catalogue.
  const text = `
    select bool_and(exists (select from ${found.name} stored where stored.id = asked::${found.type})) as visible
    from unnest($1::text[]) asked`

  return async (session, ids) => {
    try {
      const [row] = await session.asHandler((sql) => sql.unsafe(text, [ids], { prepare: true }))
      return row?.visible === true
    } catch (error) {
      // A malformed id fails its cast (class 22) or its domain's check, and is as unknown as any other.
      if (error instanceof PostgresError && /^(22|23514)/.test(error.code)) return false
      throw error
    }
  }
}

/** The error code that a statement refused with, through `lintel.refuse` or a constraint named `CODE` or `CODE__more`. */
export function refusalIn(error: unknown): { code: string; values: Record<string, unknown> } | undefined {
  if (!(error instanceof PostgresError)) return undefined
  if (error.code === 'LT001') return { code: error.message, values: JSON.parse(error.detail ?? '{}') }
  const code = error.constraint_name?.split('__')[0]
  return code && error.code.startsWith('23') ? { code, values: {} } : undefined
}
