import type { Command } from 'commander'
import type { AuditEntry } from '../../operations/audit.js'
import type { Page } from '../../operations/paging.js'
import { operate } from '../operate.js'
import { type CommonOptions, serviceCommand, wholeNumber } from '../options.js'
import { table } from '../output.js'

function auditTable(entries: AuditEntry[]): string {
  const rows = entries.map(({ at, action, keyId, user, detail }) => ({
    at,
    action,
    key: keyId,
    user,
    detail: JSON.stringify(detail),
  }))
  return table(rows, 'The audit trail has nothing for this account.')
}

export function registerAudit(program: Command): void {
  serviceCommand(program, 'audit <name>', "show an account's key changes and acting calls, newest first")
    .option('--limit <n>', 'at most this many entries', wholeNumber)
    .action((name: string, options: CommonOptions & Page) =>
      operate(options, (lintel) => lintel.audit.list(name, { limit: options.limit }), auditTable),
    )
}
