import { PostgresError, type RowList } from 'postgres'
import {
  cleanAfterQuery,
  releaseStrayLocks,
  type Statement,
  sendTogether,
  timeLimit,
  withinTime,
} from './connection.js'
import type { Database } from './database.js'
import { codeOf, READ_ONLY } from './guard.js'
import { callEnded, Queries } from './queries.js'
import { learnIfStale, prepared, type ServiceStatement, serviceStatement, unprepared } from './statements.js'
import { Transaction } from './transaction.js'

export interface Caller {
  accountId: string
  user: string | null
}

/** In a transaction that we made read-only, a refused write is no outage. */
function blameHandlerForWriting(error: unknown): never {
  const { cause } = error as Error
  throw codeOf(cause) === READ_ONLY ? cause : error
}

/**
 * One call's use of the database. At first each statement is a read-only transaction of its own and no connection is
 * held. After `allowWrites`, the first statement begins the transaction that `commit` ends.
 */
export class Session {
  private writable = false
  private closed = false
  private transaction: Transaction | undefined
  /** Made at the first statement, which many calls never send. */
  private usedQueries: Queries | undefined
  private readonly endsAt: number

  /** `owner` names the share of the connections that it uses. */
  constructor(
    private readonly database: Database,
    readonly caller: Caller,
    timeoutMs: number,
    private readonly owner = 'operator',
    private readonly afterWait?: () => Promise<void>,
  ) {
    this.endsAt = performance.now() + timeoutMs
  }

  get awaitsConnection(): boolean {
    return this.usedQueries?.awaitsConnection ?? false
  }

  get begunAt(): number | undefined {
    return this.usedQueries?.begunAt
  }

  get msLeft(): number {
    return this.endsAt - performance.now()
  }

  get isClosed(): boolean {
    return this.closed
  }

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
    const result = this.run<Shape>(
      serviceStatement(
        text.reduce((joined, piece, index) => `${joined}$${index}${piece}`),
        values,
      ),
    )
    // Also for a handler that forgets to await a failing statement, which must not end the process.
    result.catch(() => {})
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
    return this.writable ? this.begun().asOwner(statement) : this.alone(statement)
  }

  /** Commits, together with a last statement of Lintel's, and resolves to that one's rows. */
  async commit<Shape extends object>(last?: Statement<Shape>): Promise<Shape[]> {
    const { transaction } = this
    if (this.closed) throw callEnded()
    this.closed = true
    if (transaction) return transaction.commit(last)
    return last ? this.alone(last) : []
  }

  /** Cancels what is running, and rolls back what was not committed. */
  close(): void {
    this.closed = true
    this.usedQueries?.stop()
    this.transaction?.close()
  }

  private get queries(): Queries {
    this.usedQueries ??= new Queries(this.database, this.owner, this.afterWait)
    return this.usedQueries
  }

  private alone<Shape extends object>(statement: Statement<Shape>): Promise<RowList<Shape[]>> {
    const { database, queries } = this
    return queries.withConnection(() => withinTime(database, this.msLeft, statement, queries.guard))
  }

  private begun(): Transaction {
    this.transaction ??= new Transaction(this.queries, this.enter('write'))
    return this.transaction
  }

  /** The role goes with every statement, so that nothing a handler ran before can leave it with the owner's rights. */
  private enter(access: 'read' | 'write'): Statement {
    const { accountId, user } = this.caller
    return (sql) => {
      const timeLeft = timeLimit(this.msLeft)
      return sql`
        select
          set_config('role', 'lintel_handler', true),
          set_config('lintel.account_id', ${accountId}, true),
          set_config('lintel.user_id', ${user ?? ''}, true),
          set_config('statement_timeout', ${timeLeft}, true),
          set_config('idle_in_transaction_session_timeout', ${this.database.embedded ? '0' : timeLeft}, true),
          -- Behind a pooler, a query is cancelled by dropping its connection.
          case when ${this.database.asksToBeWatched === true} then set_config('client_connection_check_interval', '250', true) end,
          case when ${access === 'read'} then set_config('transaction_read_only', 'on', true) end`
    }
  }

  private run<Shape extends object>(statement: ServiceStatement): Promise<RowList<Shape[]>> {
    if (this.closed) return Promise.reject(callEnded())
    if (this.writable) return this.begun().asHandler(statement)
    const result = statement.isQuery
      ? this.queries.withConnection(() => this.read<Shape>(statement))
      : this.readInBlock<Shape>(statement)
    return result.catch(blameHandlerForWriting)
  }

  private async read<Shape extends object>(statement: ServiceStatement): Promise<RowList<Shape[]>> {
    const { database } = this
    const { schemaVersion } = database
    const send = (query: Statement<Shape>, version: number | null): Promise<RowList<Shape[]>> =>
      sendTogether(database.sql, this.queries.guard, [
        [this.enter('read')],
        query,
        [cleanAfterQuery(database, version)],
      ])
    try {
      return await send(prepared(statement, schemaVersion), schemaVersion).catch((error: unknown) => {
        if (!learnIfStale(database, error) || this.closed) throw error
        return send(unprepared(statement), null)
      })
    } catch (error) {
      if (error instanceof PostgresError) releaseStrayLocks(database)
      throw error
    }
  }

  /** Outside a transaction block a procedure can commit, and would go on with the owner's rights. */
  private readInBlock<Shape extends object>(statement: ServiceStatement): Promise<RowList<Shape[]>> {
    const block = new Transaction(this.queries, this.enter('read'))
    return block.asHandler<Shape>(statement).finally(() => block.close())
  }
}
