import type { ReservedSql, RowList } from 'postgres'
import { cleanConnection, type Statement, sendTogether } from './connection.js'
import type { Database } from './database.js'
import type { Ticket } from './fairness/line.js'
import { release } from './functions.js'
import type { Guard } from './guard.js'
import { callEnded, type Queries } from './queries.js'
import { assertSchemaVersion, learnIfStale, prepared, type ServiceStatement, unprepared } from './statements.js'

const begin: Statement = (sql) => sql`begin`
const asOwner: Statement = (sql) => sql`select set_config('role', 'none', true)`
const savepoint: Statement = (sql) => sql`savepoint lintel`
const keepSavepoint: Statement = (sql) => sql`release savepoint lintel`
const undoSavepoint: Statement = (sql) => sql`rollback to savepoint lintel`
const commit: Statement = (sql) => sql`commit`

/** A call's transaction, on a connection of its own, which is cleaned before another call can have it. */
export class Transaction {
  private readonly connection: Promise<ReservedSql>
  private readonly database: Database
  private ticket: Ticket | undefined
  private reservedAt: number | undefined
  /** Until this is certain, every batch opens with `begin`: one that failed may have ended before its own. */
  private hasBegun = false
  private isOver = false
  /** Settles when the statements so far have. */
  private queue: Promise<unknown> = Promise.resolve()
  /** What the service has run. Its tables are locked now, so no migration can outdate these. */
  private readonly ran = new Set<string>()

  /** For statements that the call's end must not cancel. */
  private readonly patientGuard: Guard = (query) => this.database.guard(query, this.reservedAt)

  /** `enter` takes the handlers' role, for the caller. */
  constructor(
    private readonly queries: Queries,
    private readonly enter: Statement,
  ) {
    this.database = queries.database
    this.connection = this.connect()
    this.connection.catch(() => this.ticket?.leave())
  }

  asOwner<Shape extends object>(statement: Statement<Shape>): Promise<RowList<Shape[]>> {
    return this.inTurn((sql) => this.send(sql, [asOwner], statement))
  }

  /** A query may have been prepared before a migration, so its first run here has a savepoint to go back to. */
  asHandler<Shape extends object>(statement: ServiceStatement): Promise<RowList<Shape[]>> {
    return this.inTurn(async (sql) => {
      const { schemaVersion } = this.database
      const isFirst = !this.ran.has(statement.text)
      this.ran.add(statement.text)
      if (!statement.isQuery) return this.send(sql, [this.enter], unprepared<Shape>(statement))
      const query = prepared<Shape>(statement, schemaVersion)
      if (!isFirst) return this.send(sql, [this.enter], query)
      try {
        return await this.send(sql, [this.enter, savepoint], query, [assertSchemaVersion(schemaVersion), keepSavepoint])
      } catch (error) {
        if (!learnIfStale(this.database, error) || this.isOver) throw error
        // Only the query can be stale, and it came after `begin`.
        this.hasBegun = true
        return this.send(sql, [undoSavepoint], unprepared<Shape>(statement), [keepSavepoint])
      }
    })
  }

  /** Resolves to the rows of `last`. */
  commit<Shape extends object>(last?: Statement<Shape>): Promise<Shape[]> {
    return this.inTurn(async (sql) => {
      const hasRunService = this.ran.size > 0
      // Deferred triggers would otherwise run at the commit, with the owner's rights.
      const before: Statement[] = hasRunService ? [this.enter, (sql) => sql`set constraints all immediate`] : []
      const after: Statement[] = hasRunService
        ? [cleanConnection(this.database), (sql) => sql`select ${release(sql)}.assert_nothing_made()`, commit]
        : [commit]
      // `asOwner` fails in an aborted transaction, where a bare commit would silently roll back.
      const rows = last
        ? await this.send(sql, [...before, asOwner], last, after)
        : await this.send(sql, before, asOwner, after).then(() => [])
      if (!this.isOver) this.giveBack(sql)
      this.isOver = true
      return rows
    })
  }

  /** Rolls back what was not committed. Nobody waits for it: the database may be frozen. */
  close(): void {
    if (this.isOver) return
    this.isOver = true
    this.connection.then((sql) => this.rollBack(sql).finally(() => this.giveBack(sql))).catch(() => {})
  }

  private async connect(): Promise<ReservedSql> {
    this.ticket = await this.queries.takeConnection()
    const sql = await this.reserve()
    this.reservedAt = performance.now()
    return sql
  }

  /** A connection that comes after the wait for it was given up goes straight back. */
  private async reserve(): Promise<ReservedSql> {
    const reserving = this.database.sql.reserve()
    try {
      return await this.queries.guard(reserving)
    } catch (error) {
      reserving.then((sql) => sql.release()).catch(() => {})
      throw error
    }
  }

  private giveBack(sql: ReservedSql): void {
    sql.release()
    this.ticket?.leave()
  }

  /** A rollback keeps locks, prepared statements and sequences' values. The chain keeps a pooler's connection. */
  private async rollBack(sql: ReservedSql): Promise<void> {
    await this.patientGuard(sql`rollback and chain`.simple())
      .then(() => sendTogether(sql, this.patientGuard, [[cleanConnection(this.database)], commit, []]))
      .catch(() => this.patientGuard(sql`rollback`))
  }

  /** One at a time, so that no statement runs between another's failure and its second try. */
  private inTurn<Result>(work: (sql: ReservedSql) => Promise<Result>): Promise<Result> {
    const result = this.queue.then(async () => {
      const sql = await this.connection
      if (this.isOver) throw callEnded()
      return work(sql)
    })
    this.queue = result.catch(() => {})
    return result
  }

  private async send<Shape extends object>(
    sql: ReservedSql,
    before: Statement[],
    statement: Statement<Shape>,
    after: Statement[] = [],
  ): Promise<RowList<Shape[]>> {
    const guard: Guard = (batch) => this.queries.guard(batch, this.reservedAt)
    const rows = await sendTogether(sql, guard, [this.hasBegun ? before : [begin, ...before], statement, after])
    this.hasBegun = true
    return rows
  }
}
