import { type ISql, PostgresError, type ReservedSql, type RowList } from 'postgres'
import { cleanConnection, releaseStrayLocks, type Statement } from './connection.js'
import type { Database } from './database.js'
import { release } from './functions.js'
import { kindOf, mayBeStale, unprepared } from './statements.js'

export interface Caller {
  accountId: string
  user: string | null
}

const asOwner: Statement = (sql) => sql`select set_config('role', 'none', true)`

/**
 * One call's use of the database. At first each statement is a read-only transaction of its own and no connection is
 * held. After `allowWrites`, the first statement begins the transaction that `commit` ends. Either way the connection
 * is cleaned before another call can have it.
 */
export class Session {
  private writable = false
  private closed = false
  private transaction: Promise<ReservedSql> | undefined
  private reservedAt: number | undefined
  /** Settles when the transaction's statements so far have. */
  private queue: Promise<unknown> = Promise.resolve()
  /** What the handler has run in the transaction. Its tables are locked now, so these cannot go stale. */
  private readonly ran = new Set<string>()

  constructor(
    private readonly database: Database,
    readonly caller: Caller,
    private readonly timeoutMs: number,
  ) {}

  get allowsWrites(): boolean {
    return this.writable
  }

  allowWrites(): void {
    this.writable = true
  }

  /** The handlers' tagged template. */
  readonly sql = <Shape extends object>(
    text: TemplateStringsArray,
    ...values: readonly unknown[]
  ): Promise<RowList<Shape[]>> => {
    if (!Array.isArray(text?.raw) || values.some((value) => value instanceof Promise)) {
      throw new TypeError('sql is a tagged template whose values are parameters; it takes no strings or other queries.')
    }
    const result = this.asHandler<Shape>((sql) => sql<Shape[]>(text, ...(values as never[])), text.join('$'))
    const isRead = !this.writable
    // Also for a handler that forgets to await a failing statement, which must not end the process.
    result.catch((error: unknown) => {
      if (isRead && error instanceof PostgresError) releaseStrayLocks(this.database)
    })
    return result
  }

  /** Runs one of the service's statements, as the handlers' role and for the caller. */
  asHandler<Shape extends object>(
    statement: Statement<Shape>,
    text = statement(this.database.sql).text,
  ): Promise<RowList<Shape[]>> {
    const kind = kindOf(text)
    if (kind === 'control') {
      throw new TypeError("A handler's sql cannot begin or end a transaction, or deallocate all: Lintel does those.")
    }
    if (!this.writable) return this.read(statement, kind === 'query')
    return this.inTransaction((sql) => this.write(sql, statement, text, kind === 'query'))
  }

  /** Lintel's own statements: part of the transaction once writes are allowed, and on their own before. */
  async asOwner<Shape extends object>(statement: Statement<Shape>): Promise<RowList<Shape[]>> {
    if (this.writable) return this.inTransaction((sql) => this.send(sql, [asOwner], statement))
    this.assertOpen()
    return this.guard(statement(this.database.sql))
  }

  /** Commits, together with a last statement of Lintel's. */
  async commit(last?: Statement): Promise<void> {
    const { database, transaction } = this
    this.assertOpen()
    this.closed = true
    if (!transaction) {
      if (last) await database.guard(last(database.sql))
      return
    }
    await this.queue
    const sql = await database.guard(transaction)
    const isUsed = this.ran.size > 0
    // Deferred triggers would otherwise run at the commit, with the owner's rights.
    const settling: Statement[] = isUsed ? [this.enter, (sql) => sql`set constraints all immediate`] : []
    const leaving: Statement[] = isUsed
      ? [cleanConnection(database, { thorough: true }), (sql) => sql`select ${release(sql)}.assert_nothing_made()`]
      : []
    // `asOwner` fails in an aborted transaction, where a bare commit would silently roll back.
    await this.send(sql, [...settling, asOwner, ...(last ? [last] : []), ...leaving], (sql) => sql`commit`)
    this.transaction = undefined
    sql.release()
  }

  /** Rolls back what was not committed. Nobody waits for it: the database may be frozen. */
  close(): void {
    const { transaction } = this
    this.closed = true
    this.transaction = undefined
    transaction?.then((sql) => this.rollBack(sql).finally(() => sql.release())).catch(() => {})
  }

  /** The role goes with every statement, so that nothing a handler ran before can leave it with the owner's rights. */
  private readonly enter: Statement = (sql) => {
    const { accountId, user } = this.caller
    const timeout = String(this.timeoutMs)
    return sql`
      select
        set_config('role', 'lintel_handler', true),
        set_config('lintel.account_id', ${accountId}, true),
        set_config('lintel.user_id', ${user ?? ''}, true),
        set_config('statement_timeout', ${timeout}, true),
        set_config('idle_in_transaction_session_timeout', ${this.database.embedded ? '0' : timeout}, true),
        set_config('transaction_read_only', ${sql === this.database.sql ? 'on' : 'off'}, true)`
  }

  private async read<Shape extends object>(statement: Statement<Shape>, isQuery: boolean): Promise<RowList<Shape[]>> {
    this.assertOpen()
    const { database } = this
    const cleaning = [cleanConnection(database, { thorough: !isQuery })]
    try {
      return await this.send(database.sql, [this.enter], isQuery ? statement : unprepared(statement), cleaning)
    } catch (error) {
      if (!isQuery || this.closed || !mayBeStale(error)) throw error
      return this.send(database.sql, [this.enter], unprepared(statement), cleaning)
    }
  }

  /** A statement that a migration has outdated fails once, so its first run in a transaction has a savepoint. */
  private async write<Shape extends object>(
    sql: ReservedSql,
    statement: Statement<Shape>,
    text: string,
    isQuery: boolean,
  ): Promise<RowList<Shape[]>> {
    const isFirst = !this.ran.has(text)
    this.ran.add(text)
    if (!isQuery || !isFirst) return this.send(sql, [this.enter], isQuery ? statement : unprepared(statement))

    const kept: Statement[] = [(sql) => sql`release savepoint lintel`]
    try {
      return await this.send(sql, [this.enter, (sql) => sql`savepoint lintel`], statement, kept)
    } catch (error) {
      if (!this.transaction || !mayBeStale(error)) throw error
      return this.send(sql, [(sql) => sql`rollback to savepoint lintel`], unprepared(statement), kept)
    }
  }

  /** One at a time, so that none runs between another's failure and its second try. */
  private async inTransaction<Result>(work: (sql: ReservedSql) => Promise<Result>): Promise<Result> {
    this.assertOpen()
    this.transaction ??= this.begin()
    const { transaction } = this
    const result = this.queue.then(async () => {
      const sql = await this.database.guard(transaction)
      if (!this.transaction) throw ended()
      return work(sql)
    })
    this.queue = result.catch(() => {})
    return result
  }

  private async send<Shape extends object>(
    sql: ISql,
    before: Statement[],
    statement: Statement<Shape>,
    after: Statement[] = [],
  ): Promise<RowList<Shape[]>> {
    const results = await this.guard(sql.batch([...before, statement, ...after].map((part) => part(sql))))
    return results[before.length] as RowList<Shape[]>
  }

  private async begin(): Promise<ReservedSql> {
    const sql = await this.database.sql.reserve()
    this.reservedAt = performance.now()
    try {
      await this.guard(sql`begin`)
      return sql
    } catch (error) {
      sql.release()
      throw error
    }
  }

  /** A rollback keeps locks, prepared statements and sequences' values. The chain keeps a pooler's connection. */
  private async rollBack(sql: ReservedSql): Promise<void> {
    const cleaning = cleanConnection(this.database, { thorough: true })
    const isCleaned =
      this.ran.size > 0 &&
      (await this.guard(sql`rollback and chain`.simple())
        .then(() => this.send(sql, [cleaning], (sql) => sql`commit`))
        .catch(() => false))
    if (!isCleaned) await this.guard(sql`rollback`)
  }

  private guard<T>(query: PromiseLike<T>): Promise<T> {
    return this.database.guard(query, this.reservedAt)
  }

  private assertOpen(): void {
    if (this.closed) throw ended()
  }
}

const ended = (): Error => new Error('This call has ended, and its sql with it.')
