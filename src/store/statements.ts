import { PostgresError } from 'postgres'
import type { Statement } from './connection.js'
import type { Database } from './database.js'
import { release } from './functions.js'

export interface ServiceStatement {
  text: string
  values: readonly unknown[]
  /** It reads or writes rows, unlike a `set`, a `call` or a `savepoint`. */
  isQuery: boolean
}

const COMMENTS = /--.*|\/\*[\s\S]*?\*\//g
const TAKES_OVER =
  /^(begin|start|commit|end|abort|rollback(?! (\w+ )?to\b)|prepare transaction|deallocate (prepare )?all)\b/
const QUERY = /^(select|with|values|table|insert|update|delete|merge)\b/
const SCHEMA_CHANGED = 'LT002'
/** What a prepared statement can fail with after its table has changed: its result's types, or a parameter's. */
const STALE = /^(0A000|42804|42846|42883|22003|22007|22P02)$/

function openingOf(text: string): string {
  return (text.replace(COMMENTS, ' ').toLowerCase().match(/\w+/g) ?? []).slice(0, 3).join(' ')
}

/** Refuses a statement that would end the call's transaction, or drop what other calls have prepared. */
export function serviceStatement(text: string, values: readonly unknown[]): ServiceStatement {
  const opening = /^\s*select\s/i.test(text) ? 'select' : openingOf(text)
  if (TAKES_OVER.test(opening)) {
    throw new TypeError(
      `A handler's sql cannot run "${opening}". Lintel begins and ends the call's transaction itself.`,
    )
  }
  return { text, values, isQuery: QUERY.test(opening) }
}

/** The version is part of the text, so after a migration every connection prepares the statement anew. */
export function prepared<Shape extends object>({ text, values }: ServiceStatement, version: number): Statement<Shape> {
  return (sql) => sql.unsafe<Shape[]>(`/* ${version} */ ${text}`, values as never[], { prepare: true, simple: false })
}

export function unprepared<Shape extends object>({ text, values }: ServiceStatement): Statement<Shape> {
  return (sql) => sql.unsafe<Shape[]>(text, values as never[], { prepare: false, simple: false })
}

export function assertSchemaVersion(version: number): Statement {
  return (sql) => sql`select ${release(sql)}.assert_schema_version(${version})`
}

/** Whether a prepared statement deserves a second try, unprepared. Takes note of a new version of the schema. */
export function learnIfStale(database: Database, error: unknown): boolean {
  if (!(error instanceof PostgresError)) return false
  if (error.code !== SCHEMA_CHANGED) return STALE.test(error.code)
  database.schemaVersion = Number(error.detail)
  return true
}
