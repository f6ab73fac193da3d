import { isoMilliseconds } from '../store/precise-date.js'
import { type AccountRef, accountIdOf } from './account-lookup.js'
import { checkedPage, type Page } from './paging.js'
import type { Store } from './store.js'

export interface AuditEntry {
  id: number
  at: string
  /** `call`, or `key.` or `grant.` followed by `created`, `updated` or `revoked`. */
  action: string
  keyId: string
  user: string | null
  detail: Record<string, unknown>
}

export interface Audit {
  list(account: AccountRef, page?: Page): Promise<AuditEntry[]>
}

export function auditOperations({ database }: Store): Audit {
  return {
    async list(account, page = {}) {
      const { limit, before } = checkedPage(page)
      const accountId = await accountIdOf(database, account)
      const rows = await database.guard(database.sql`
        select * from lintel.audit where account_id = ${accountId} and id < ${before} order by id desc limit ${limit}`)
      return rows.map((row) => ({
        id: Number(row.id),
        at: isoMilliseconds(row.at),
        action: row.action,
        keyId: row.key_id,
        user: row.user_id,
        detail: row.detail,
      }))
    },
  }
}
