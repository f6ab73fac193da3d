import { PostgresError } from 'postgres'
import type { Statement } from './connection.js'

export interface ServiceStatement<Shape extends object> {
  statement: Statement<Shape>
  text: string
  /** It reads or writes rows, unlike a `set`, a `call` or a `savepoint`. */
  isQuery: boolean
}

const COMMENTS = /--.*|\/\*[\s\S]*?\*\//g
const TAKES_OVER =
  /^(begin|start|commit|end|abort|rollback(?! (\w+ )?to\b)|prepare transaction|deallocate (prepare )?all)\b/
const QUERY = /^(select|with|values|table|insert|update|delete|merge)\b/
/** What a statement that was prepared before a migration can fail with: its result's types, or a parameter's. */
const STALE = /^(0A000|42804|42846|42883|22003|22007|22P02)$/

function openingOf(text: string): string {
  return (text.replace(COMMENTS, ' ').toLowerCase().match(/\w+/g) ?? []).slice(0, 3).join(' ')
}

/** Refuses a statement that would end the call's transaction, or drop what other calls have prepared. */
export function serviceStatement<Shape extends object>(
  statement: Statement<Shape>,
  text: string,
): ServiceStatement<Shape> {
  const opening = /^\s*select\s/i.test(text) ? 'select' : openingOf(text)
  if (TAKES_OVER.test(opening)) {
    throw new TypeError(
      `A handler's sql cannot run "${opening}". Lintel begins and ends the call's transaction itself.`,
    )
  }
  return { statement, text, isQuery: QUERY.test(opening) }
}

export function mayBeStale(error: unknown): boolean {
  return error instanceof PostgresError && STALE.test(error.code)
}

/** The same statement, parsed anew. */
export function unprepared<Shape extends object>(statement: Statement<Shape>): Statement<Shape> {
  return (sql) => {
    const { text, parameters } = statement(sql)
    return sql.unsafe<Shape[]>(text, parameters, { prepare: false, simple: false })
  }
}
