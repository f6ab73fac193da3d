import type { Command } from 'commander'
import type { EntryOptions, LedgerEntry, Reconciliation } from '../../operations/credits.js'
import type { Page } from '../../operations/paging.js'
import { type ListOptions, printList, ROWS_SHOWN, withListOptions } from '../listing.js'
import { operate } from '../operate.js'
import { type CommonOptions, serviceCommand, wholeNumber } from '../options.js'
import { table } from '../output.js'

function ledgerTable(entries: LedgerEntry | LedgerEntry[]): string {
  const rows = [entries].flat().map(({ keyId, ...entry }) => ({ ...entry, key: keyId }))
  return table(rows, 'The ledger has no entries for this account.')
}

function reconciliationText({ ok, accounts, entries, problems }: Reconciliation, all = false): string {
  const counts = `(accounts: ${accounts}, entries: ${entries})`
  if (ok) return `The ledger agrees with every balance ${counts}.`
  const shown = all ? problems : problems.slice(0, ROWS_SHOWN)
  const rest = shown.length < problems.length ? `\n\nThere are more. --all shows all ${problems.length} problems.` : ''
  return `The ledger does not add up ${counts}.\n${table(shown, '')}${rest}`
}

export function registerCredits(program: Command): void {
  const credits = program.command('credits').description('grant, spend and reconcile credits')

  const entryKinds = {
    grant: "add to an account's balance",
    spend: 'take from a balance, its allowance first, leaving what running calls hold',
  }
  for (const kind of ['grant', 'spend'] as const) {
    serviceCommand(credits, kind, entryKinds[kind])
      .argument('<name>', 'the account')
      .argument('<n>', 'how many credits', wholeNumber)
      .option('--idempotency-key <key>', 'repeating the command with the same key changes nothing')
      .option('--note <text>', "shown in the account's ledger")
      .action((name: string, amount: number, { idempotencyKey, note, ...options }: CommonOptions & EntryOptions) =>
        operate(options, (lintel) => lintel.credits[kind](name, amount, { idempotencyKey, note }), ledgerTable),
      )
  }

  withListOptions(serviceCommand(credits, 'history <name>', "show an account's ledger, newest first"))
    .option('--before <id>', 'only entries older than the one with this id', wholeNumber)
    .action((name: string, options: ListOptions & Page) =>
      printList(options, {
        flag: '--before',
        from: options.before,
        read: (lintel, limit, before) => lintel.credits.history(name, { limit, before }),
        cursorOf: (entry: LedgerEntry) => entry.id,
        forPeople: ledgerTable,
      }),
    )

  serviceCommand(
    credits,
    'verify',
    'reconcile balances, allowances, holds and daily use with the ledger; exits 1 if they differ',
  )
    .option('--all', `show every problem, not only the first ${ROWS_SHOWN}`)
    .action((options: ListOptions) =>
      operate(
        options,
        async (lintel) => {
          const reconciliation = await lintel.credits.verify()
          if (!reconciliation.ok) process.exitCode = 1
          return reconciliation
        },
        (reconciliation) => reconciliationText(reconciliation, options.all),
      ),
    )
}
