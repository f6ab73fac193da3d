import postgres, { PostgresError, type Sql } from 'postgres'
import { isUnavailable, LintelError, storeUnavailable } from './errors.js'

export interface Database {
  sql: Sql
  /** Admission's own connections, so that busy handlers cannot hold up the door. */
  gate: Sql
  embedded: boolean
  /** How long the database may stay silent; null for the embedded one, which cannot go away. */
  timeoutMs: number | null
  /** Settles as the query does, but rejects as `unavailable` when the database is down or frozen. */
  guard<T>(query: PromiseLike<T>): Promise<T>
  close(): Promise<void>
}

export const DRIVER_OPTIONS = { onnotice: (): void => {}, connection: { application_name: 'lintel' } }

const CONNECTION_FAILURE = /^(E[A-Z_]+$|CONNECT|QUERY_TIMEOUT|QUEUE_TIMEOUT|TLS_HANDSHAKE_FAILED|PROTOCOL_ERROR)/
// SQLSTATEs: connection, authorization, no such database, out of resources, shutting down or starting up.
const SERVER_FAILURE = /^(08|28|3D|53|57P)/

function explain(error: unknown): unknown {
  const code = String((error as { code?: unknown } | null)?.code)
  const isOutage = (error instanceof PostgresError ? SERVER_FAILURE : CONNECTION_FAILURE).test(code)
  return isOutage ? storeUnavailable(error) : error
}

/** A slow query and a frozen database look alike, so a query that lingers has the database asked if it is there. */
function guardWith(gate: Sql, timeoutMs: number): Database['guard'] {
  const patienceMs = timeoutMs / 5
  let probe: Promise<void> | undefined
  const ask = (): Promise<void> =>
    new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error('timed out')), timeoutMs - patienceMs)
      gate`select 1`.then(() => resolve(), reject).finally(() => clearTimeout(timer))
    })

  return (query) =>
    new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        probe ??= ask().finally(() => {
          probe = undefined
        })
        // Refreshing a timer that was cleared meanwhile does nothing.
        probe.then(
          () => timer.refresh(),
          (error) => reject(storeUnavailable(error)),
        )
      }, patienceMs)
      query.then(
        (result) => {
          clearTimeout(timer)
          resolve(result)
        },
        (error) => {
          clearTimeout(timer)
          reject(explain(error))
        },
      )
    })
}

/** A pooler announces a process id of its own. In transaction mode it may also lose prepared statements. */
async function isPooled(url: string, connectTimeout: number): Promise<boolean> {
  const sql = postgres(url, { ...DRIVER_OPTIONS, max: 1, prepare: false, connect_timeout: connectTimeout })
  try {
    const result = await sql`select pg_backend_pid() as pid`
    return result[0]?.pid !== result.state.pid
  } catch (error) {
    const cause = explain(error)
    throw isUnavailable(cause)
      ? new LintelError('unavailable', `${cause.message} Check DATABASE_URL.`, { cause })
      : cause
  } finally {
    await sql.end({ timeout: 0 })
  }
}

export async function openPostgres(url: string, timeoutMs: number): Promise<Database> {
  if (!/^postgres(ql)?:\/\//.test(url)) {
    throw new LintelError('setup', 'DATABASE_URL must look like postgres://USER:PASSWORD@HOST:5432/DATABASE.')
  }
  const seconds = timeoutMs / 1000
  const options = {
    ...DRIVER_OPTIONS,
    prepare: !(await isPooled(url, seconds * 4)),
    connect_timeout: seconds,
    cancel_timeout: seconds,
    // The default grows to 20 s, which would prolong an outage after the database is back.
    backoff: (): number => 0.1,
  }
  const sql = postgres(url, options)
  // One connection each for admission, look-ups and probes.
  const gate = postgres(url, { ...options, max: 3, query_timeout: seconds })
  return {
    sql,
    gate,
    embedded: false,
    timeoutMs,
    guard: guardWith(gate, timeoutMs),
    async close() {
      await Promise.all([sql.end({ timeout: seconds }), gate.end({ timeout: seconds })])
    },
  }
}
