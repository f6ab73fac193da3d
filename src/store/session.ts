import type { ISql, PendingQuery, ReservedSql, Row, RowList } from 'postgres'
import type { Database } from './database.js'

export type Statement<Shape extends object = Row> = (sql: ISql) => PendingQuery<Shape[]>

export interface Caller {
  accountId: string
  user: string | null
}

const asOwner: Statement = (sql) => sql`select set_config('role', 'none', true)`

/**
 * One call's use of the database. At first each statement is a read-only transaction of its own and no connection is
 * held. After `allowWrites`, the first statement begins the transaction that `commit` ends.
 */
export class Session {
  private writable = false
  private closed = false
  private transaction: Promise<ReservedSql> | undefined
  private reservedAt: number | undefined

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
    const result = this.asHandler<Shape>((sql) => sql<Shape[]>(text, ...(values as never[])))
    // A handler that forgets to await a failing statement must not end the process.
    result.catch(() => {})
    return result
  }

  /** The role goes with every statement, so that nothing a handler ran before can leave it with the owner's rights. */
  asHandler<Shape extends object>(statement: Statement<Shape>): Promise<RowList<Shape[]>> {
    const { accountId, user } = this.caller
    const timeout = String(this.timeoutMs)
    const enter: Statement = (sql) => sql`
      select
        set_config('role', 'lintel_handler', true),
        set_config('lintel.account_id', ${accountId}, true),
        set_config('lintel.user_id', ${user ?? ''}, true),
        set_config('statement_timeout', ${timeout}, true),
        set_config('idle_in_transaction_session_timeout', ${this.database.embedded ? '0' : timeout}, true),
        set_config('transaction_read_only', ${this.writable ? 'off' : 'on'}, true)`
    return this.run(enter, statement)
  }

  /** Lintel's own statements: part of the transaction once writes are allowed, and on their own before. */
  asOwner<Shape extends object>(statement: Statement<Shape>): Promise<RowList<Shape[]>> {
    return this.run(asOwner, statement)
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
    const sql = await database.guard(transaction)
    // `asOwner` fails in an aborted transaction, where a bare commit would silently roll back.
    await this.guard(sql.batch([asOwner(sql), ...(last ? [last(sql)] : []), sql`commit`]))
    this.transaction = undefined
    sql.release()
  }

  /** Rolls back what was not committed. Nobody waits for it: the database may be frozen. */
  close(): void {
    this.closed = true
    this.transaction?.then((sql) => this.guard(sql`rollback`).finally(() => sql.release())).catch(() => {})
    this.transaction = undefined
  }

  private async run<Shape extends object>(enter: Statement, statement: Statement<Shape>): Promise<RowList<Shape[]>> {
    this.assertOpen()
    let sql: ISql = this.database.sql
    if (this.writable) {
      this.transaction ??= this.begin()
      sql = await this.database.guard(this.transaction)
      this.assertOpen()
    }
    const [, rows] = await this.guard(sql.batch([enter(sql), statement(sql)]))
    return rows as RowList<Shape[]>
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

  private guard<T>(query: PromiseLike<T>): Promise<T> {
    return this.database.guard(query, this.reservedAt)
  }

  private assertOpen(): void {
    if (this.closed) throw new Error('This call has ended, and its sql with it.')
  }
}
