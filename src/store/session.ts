import { PostgresError, type RowList } from 'postgres'
import { cleanAfterQuery, releaseStrayLocks, type Statement, sendTogether } from './connection.js'
import type { Database } from './database.js'
import { learnIfStale, prepared, type ServiceStatement, serviceStatement, unprepared } from './statements.js'
import { callEnded, Transaction } from './transaction.js'

export interface Caller {
  accountId: string
  user: string | null
}

/**
 * One call's use of the database. At first each statement is a read-only transaction of its own and no connection is
 * held. After `allowWrites`, the first statement begins the transaction that `commit` ends.
 */
export class Session {
  private writable = false
  private closed = false
  private transaction: Transaction | undefined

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
    const isRead = !this.writable
    const result = this.run<Shape>(
      serviceStatement(
        text.reduce((joined, piece, index) => `${joined}$${index}${piece}`),
        values,
      ),
    )
    // Also for a handler that forgets to await a failing statement, which must not end the process.
    result.catch((error: unknown) => {
      if (isRead && error instanceof PostgresError) releaseStrayLocks(this.database)
    })
    return result
  }

  /** Runs one of the service's statements, as the handlers' role and for the caller. */
  asHandler<Shape extends object>(statement: Statement<Shape>): Promise<RowList<Shape[]>> {
    const { text, parameters } = statement(this.database.sql)
    return this.run(serviceStatement(text, parameters))
  }

  /** Lintel's own statements: part of the transaction once writes are allowed, and on their own before. */
  async asOwner<Shape extends object>(statement: Statement<Shape>): Promise<RowList<Shape[]>> {
    if (this.closed) throw callEnded()
    return this.writable ? this.begun().asOwner(statement) : this.database.guard(statement(this.database.sql))
  }

  /** Commits, together with a last statement of Lintel's. */
  async commit(last?: Statement): Promise<void> {
    const { database, transaction } = this
    if (this.closed) throw callEnded()
    this.closed = true
    if (transaction) await transaction.commit(last ? [last] : [])
    else if (last) await database.guard(last(database.sql))
  }

  /** Rolls back what was not committed. */
  close(): void {
    this.closed = true
    this.transaction?.close()
  }

  private begun(): Transaction {
    this.transaction ??= new Transaction(this.database, this.enter('off'))
    return this.transaction
  }

  /** The role goes with every statement, so that nothing a handler ran before can leave it with the owner's rights. */
  private enter(readOnly: 'on' | 'off'): Statement {
    const { accountId, user } = this.caller
    const timeout = String(this.timeoutMs)
    return (sql) => sql`
      select
        set_config('role', 'lintel_handler', true),
        set_config('lintel.account_id', ${accountId}, true),
        set_config('lintel.user_id', ${user ?? ''}, true),
        set_config('statement_timeout', ${timeout}, true),
        set_config('idle_in_transaction_session_timeout', ${this.database.embedded ? '0' : timeout}, true),
        set_config('transaction_read_only', ${readOnly}, true)`
  }

  private run<Shape extends object>(statement: ServiceStatement): Promise<RowList<Shape[]>> {
    if (this.closed) return Promise.reject(callEnded())
    if (this.writable) return this.begun().asHandler(statement)
    return statement.isQuery ? this.read(statement) : this.readInBlock(statement)
  }

  private async read<Shape extends object>(statement: ServiceStatement): Promise<RowList<Shape[]>> {
    const { sql, guard, schemaVersion } = this.database
    const before = [this.enter('on')]
    try {
      const after = [cleanAfterQuery(this.database, schemaVersion)]
      return await sendTogether(sql, guard, [before, prepared<Shape>(statement, schemaVersion), after])
    } catch (error) {
      if (!learnIfStale(this.database, error) || this.closed) throw error
      return sendTogether(sql, guard, [before, unprepared<Shape>(statement), [cleanAfterQuery(this.database, null)]])
    }
  }

  /** Outside a transaction block a procedure can commit, and would go on with the owner's rights. */
  private readInBlock<Shape extends object>(statement: ServiceStatement): Promise<RowList<Shape[]>> {
    const block = new Transaction(this.database, this.enter('on'))
    return block.asHandler<Shape>(statement).finally(() => block.close())
  }
}
