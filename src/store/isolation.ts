import { PostgresError } from 'postgres'
import type { Database } from './database.js'
import { LintelError } from './errors.js'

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

/** The error code that a statement refused with, through `lintel.refuse` or a constraint named `CODE` or `CODE__more`. */
export function refusalIn(error: unknown): { code: string; values: Record<string, unknown> } | undefined {
  if (!(error instanceof PostgresError)) return undefined
  if (error.code === 'LT001') return { code: error.message, values: JSON.parse(error.detail ?? '{}') }
  const code = error.constraint_name?.split('__')[0]
  return code && error.code.startsWith('23') ? { code, values: {} } : undefined
}
