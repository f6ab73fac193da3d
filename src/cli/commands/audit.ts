import type { Command } from 'commander'
import type { AuditEntry } from '../../operations/audit.js'
import type { Page } from '../../operations/paging.js'
import { type ListOptions, printList, withListOptions } from '../listing.js'
import { serviceCommand, wholeNumber } from '../options.js'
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
  withListOptions(
    serviceCommand(
      program,
      'audit <name>',
      "show an account's changes of keys and limits, and acting calls, newest first",
    ),
  )
    .option('--before <id>', 'only entries older than the one with this id', wholeNumber)
    .action((name: string, options: ListOptions & Page) =>
      printList(options, {
        flag: '--before',
        from: options.before,
        read: (lintel, limit, before) => lintel.audit.list(name, { limit, before }),
        cursorOf: (entry: AuditEntry) => entry.id,
        forPeople: auditTable,
      }),
    )
}
