import { isoMilliseconds } from '../store/precise-date.js'
import type { AccountRef } from './account-lookup.js'
import { type Page, readEntries } from './paging.js'
import type { Store } from './store.js'

export interface AuditEntry {
  id: number
  at: string
  /** `call`, `limit.set`, `limit.unset`, or `key.` or `grant.` followed by `created`, `updated` or `revoked`. */
  action: string
  /** Null for a change of the account's own limits. */
  keyId: string | null
  user: string | null
  detail: Record<string, unknown>
}

export interface Audit {
  list(account: AccountRef, page?: Page): Promise<AuditEntry[]>
}

export function auditOperations({ database }: Store): Audit {
  return {
    async list(account, page = {}) {
      const rows = await readEntries(database, 'audit', account, page)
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
