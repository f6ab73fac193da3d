import type { Command } from 'commander'
import type { AuditEntry } from '../../operations/audit.js'
import { showEntries } from '../entries.js'
import { serviceCommand } from '../options.js'
import { table } from '../output.js'

function auditTable(entries: (AuditEntry & { account?: string | null })[]): string {
  const rows = entries.map(({ account, at, action, keyId, user, detail }) => ({
    account,
    at,
    action,
    key: keyId,
    user,
    detail: JSON.stringify(detail),
  }))
  return table(rows, 'The audit trail has nothing for this account.')
}

export function registerAudit(program: Command): void {
  const description = "show an account's changes of keys and limits, and acting calls, newest first"
  showEntries<AuditEntry>(serviceCommand(program, 'audit', description), {
    list: (lintel, account, page) => lintel.audit.list(account, page),
    find: (lintel, requestId, search) => lintel.audit.find(requestId, search),
    forPeople: auditTable,
    noneFound: 'The audit trail has nothing for this request. It keeps the acting calls that succeeded.',
  })
}
