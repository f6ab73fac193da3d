import type { Fragment, Sql } from 'postgres'
import type { Database } from '../store/database.js'
import { LintelError } from '../store/errors.js'
import { isUuid } from '../store/uuid.js'
import { checkedText, invalid } from './input.js'

/** An account by its name, its id, or the id that the operator's own app has for it. */
export type AccountRef = string | { id: string } | { externalId: string }

function matching(sql: Sql, ref: AccountRef): Fragment {
  if (typeof ref === 'string') return sql`name = ${checkedText('An account name', ref)}`
  if (typeof ref !== 'object' || ref === null) throw invalid('Name the account by its name, { id } or { externalId }.')
  if ('id' in ref) return sql`id = ${isUuid(checkedText("An account's id", ref.id)) ? ref.id : null}`
  return sql`external_id = ${checkedText('externalId', ref.externalId)}`
}

export async function findAccountId({ sql, guard }: Database, ref: AccountRef): Promise<string | undefined> {
  const [account] = await guard(sql`select id from lintel.accounts where ${matching(sql, ref)}`)
  return account?.id
}

export async function accountIdOf(database: Database, ref: AccountRef): Promise<string> {
  const id = await findAccountId(database, ref)
  if (id) return id
  throw new LintelError('not_found', `There is no account ${JSON.stringify(ref)}. "lintel accounts list" shows them.`)
}
