import type { Command } from 'commander'
import type { EntryOptions, LedgerEntry, Reconciliation } from '../../operations/credits.js'
import type { Page } from '../../operations/paging.js'
import { operate } from '../operate.js'
import { type CommonOptions, serviceCommand, wholeNumber } from '../options.js'
import { table } from '../output.js'

function ledgerTable(entries: LedgerEntry | LedgerEntry[]): string {
  const rows = [entries].flat().map(({ keyId, ...entry }) => ({ ...entry, key: keyId }))
  return table(rows, 'The ledger has no entries for this account.')
}

function reconciliationText({ ok, accounts, entries, problems }: Reconciliation): string {
  const counts = `(accounts: ${accounts}, entries: ${entries})`
  return ok
    ? `The ledger agrees with every balance ${counts}.`
    : `The ledger does not add up ${counts}.\n${table(problems, '')}`
}

export function registerCredits(program: Command): void {
  const credits = program.command('credits').description('grant, spend and reconcile credits')

  const entryKinds = {
    grant: "add to an account's balance",
    spend: 'take from a balance, leaving what running calls hold',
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

  serviceCommand(credits, 'history <name>', "show an account's ledger, newest first")
    .option('--limit <n>', 'at most this many entries', wholeNumber)
    .action((name: string, options: CommonOptions & Page) =>
      operate(options, (lintel) => lintel.credits.history(name, { limit: options.limit }), ledgerTable),
    )

  serviceCommand(
    credits,
    'verify',
    'reconcile balances, holds and daily use with the ledger; exits 1 if they differ',
  ).action((options: CommonOptions) =>
    operate(
      options,
      async (lintel) => {
        const reconciliation = await lintel.credits.verify()
        if (!reconciliation.ok) process.exitCode = 1
        return reconciliation
      },
      reconciliationText,
    ),
  )
}
