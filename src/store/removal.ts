import { PostgresError, type TransactionSql } from 'postgres'
import type { Database } from './database.js'
import { LintelError } from './errors.js'
import { release } from './functions.js'
import { explain } from './guard.js'
import { migrationTurn } from './migration-turn.js'

/** A constraint, an exception that a trigger raised, or `lintel.refuse`. */
const SERVICE_RULE = /^(23|P0001|LT001)/

/** Deleting accounts may lock tables, so it takes its turn as a migration does. */
export async function removal<Result>(
  database: Database,
  work: (sql: TransactionSql) => Promise<Result>,
): Promise<Result> {
  try {
    return await migrationTurn(database, work)
  } catch (cause) {
    if (!(cause instanceof PostgresError && SERVICE_RULE.test(cause.code))) throw explain(cause)
    throw new LintelError(
      'conflict',
      `A constraint or a trigger of the service's refuses to let the account go, so nothing was removed: ${cause.message}`,
      { cause },
    )
  }
}

/** Deletes an account with all that it owns. */
export async function removeAccount(database: Database, id: string): Promise<void> {
  await removal(
    database,
    (sql) => sql`select ${release(sql)}.remove_accounts(array[${id}::uuid], with_writings => false)`,
  )
}
