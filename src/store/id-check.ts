import { PostgresError } from 'postgres'
import { type Statement, withinTime } from './connection.js'
import type { Database } from './database.js'
import { LintelError } from './errors.js'
import { release } from './functions.js'
import { Queries } from './queries.js'
import type { Session } from './session.js'
import { SharedTrip } from './shared-trip.js'

/** Whether the session's caller can see a row for every one of these ids. */
type IdCheck = (session: Session, ids: string[]) => Promise<boolean>

export interface TableCheck {
  oid: number
  allows: IdCheck
  /** The same before there is a session. Undefined where that would take more than a place in a shared round trip. */
  ahead(accountId: string, ids: string[], timeoutMs: number): Promise<boolean> | undefined
}

/** Whoever waits for a shared check. */
type Asker = Pick<Session, 'isClosed' | 'msLeft'>

/** Its name and its id's type come quoted from the catalogue. */
interface Table {
  oid: number
  name: string
  type: string
  readable: boolean
  /** `lintel.own`'s policies are its only ones, so `account_id` alone decides who sees a row. */
  simplyOwned: boolean
}

/** A longer list would hold up the calls that share its round trip. */
const MOST_SHARED_IDS = 32
/** Of an id that has not met its schema yet. */
const LONGEST_ID_AHEAD = 256
/** A shared query is cancelled once none of its calls waits for it. */
const ABANDONMENT_CHECK_MS = 100

/** A malformed id fails its cast (class 22) or its domain's check. */
const isMalformedId = (error: unknown): boolean => error instanceof PostgresError && /^(22|23514)/.test(error.code)

class Deadline implements Asker {
  private readonly endsAt: number

  constructor(ms: number) {
    this.endsAt = performance.now() + ms
  }

  get msLeft(): number {
    return this.endsAt - performance.now()
  }

  get isClosed(): boolean {
    return this.msLeft < 0
  }
}

async function describeTable({ sql }: Database, table: string): Promise<Table | undefined> {
  const [found] = await sql<Table[]>`
    select
      attrelid as oid,
      attrelid::regclass::text as name,
      format_type(atttypid, -1) as type,
      has_column_privilege('lintel_handler', attrelid, attnum, 'select') as readable,
      not row_security_active(attrelid) and (
        select bool_or(polname = 'lintel_owner') and bool_and(
          starts_with(polname, 'lintel_')
          and coalesce(pg_get_expr(polqual, polrelid), 'false') in ('(account_id = lintel.account_id())', 'false')
        )
        from pg_policy where polrelid = attrelid
      ) is true as "simplyOwned"
    from pg_attribute
    where attrelid = ${release(sql)}.find_table(${table}) and attname = 'id'`
  return found
}

/** Asks as the caller, so whatever policies the table has decide. */
function checkAsCaller({ name, type }: Table): IdCheck {
  const text = `
    select bool_and(exists (select from ${name} stored where stored.id = asked::${type})) as visible
    from unnest($1::text[]) asked`
  return async (session, ids) => {
    try {
      const [row] = await session.asHandler((sql) => sql.unsafe(text, [ids]))
      return row?.visible === true
    } catch (error) {
      if (isMalformedId(error)) return false
      throw error
    }
  }
}

/** Asks for many callers in one round trip, which nearly halves the cost of reading a row. */
function checkTogether(database: Database, { oid, name, type }: Table, alone: IdCheck): TableCheck {
  const text = `
    select call from unnest($1::integer[], $2::uuid[], $3::text[]) asked (call, account, id)
    where (select true from ${name} stored where stored.id = asked.id::${type} and stored.account_id = asked.account limit 1) is null`
  const trip = new SharedTrip<{ asker: Asker; accountId: string; ids: string[] }, boolean>(async (calls) => {
    const asked = calls.flatMap(({ accountId, ids }, call) => ids.map((id) => ({ call, accountId, id })))
    const columns = [asked.map(({ call }) => call), asked.map(({ accountId }) => accountId), asked.map(({ id }) => id)]
    const statement: Statement = (sql) => sql.unsafe(text, columns, { prepare: true })
    const queries = new Queries(database, '')
    const watch = setInterval(() => calls.every(({ asker }) => asker.isClosed) && queries.stop(), ABANDONMENT_CHECK_MS)
    const msLeft = Math.max(...calls.map(({ asker }) => asker.msLeft))
    const rows = await withinTime(database, msLeft, statement, queries.guard).finally(() => clearInterval(watch))
    const refused = new Set(rows.map((row) => row.call))
    return calls.map((_, call) => !refused.has(call))
  }, null)

  return {
    oid,
    async allows(session, ids) {
      if (ids.length > MOST_SHARED_IDS) return alone(session, ids)
      const { accountId } = session.caller
      try {
        return await trip.submit(accountId, { asker: session, accountId, ids })
      } catch (error) {
        // The malformed id may be another call's.
        if (isMalformedId(error)) return alone(session, ids)
        throw error
      }
    },
    ahead(accountId, ids, timeoutMs) {
      if (ids.length > MOST_SHARED_IDS || ids.some((id) => id.length > LONGEST_ID_AHEAD)) return undefined
      return trip.submit(accountId, { asker: new Deadline(timeoutMs), accountId, ids })
    },
  }
}

export async function prepareIdCheck(database: Database, resource: string, tableName: string): Promise<TableCheck> {
  const table = await describeTable(database, tableName)
  if (!table?.readable) {
    throw new LintelError(
      'setup',
      `The resource "${resource}" needs a table ${tableName} with an id column, and a new migration that calls ` +
        `lintel.own('${tableName}') or lintel.share('${tableName}') on it.`,
    )
  }
  const alone = checkAsCaller(table)
  return table.simplyOwned
    ? checkTogether(database, table, alone)
    : { oid: table.oid, allows: alone, ahead: () => undefined }
}
