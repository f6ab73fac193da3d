import type { Row } from 'postgres'
import { isoMilliseconds } from '../store/precise-date.js'
import type { AccountRef } from './account-lookup.js'
import { entriesOfRequest, type RequestSearch, type WithAccount } from './by-request.js'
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
  /** The acting calls of one request. */
  find(requestId: string, search?: RequestSearch): Promise<WithAccount<AuditEntry>[]>
}

function toEntry(row: Row): AuditEntry {
  return {
    id: Number(row.id),
    at: isoMilliseconds(row.at),
    action: row.action,
    keyId: row.key_id,
    user: row.user_id,
    detail: row.detail,
  }
}

export function auditOperations({ database }: Store): Audit {
  return {
    list: async (account, page = {}) => (await readEntries(database, 'audit', account, page)).map(toEntry),
    async find(requestId, search = {}) {
      const rows = await entriesOfRequest(database, 'audit', requestId, search)
      return rows.map((row) => ({ account: row.account, ...toEntry(row) }))
    },
  }
}
