import type { Command } from 'commander'
import type { EntryOptions, LedgerEntry, Reconciliation } from '../../operations/credits.js'
import { showEntries } from '../entries.js'
import { type ListOptions, ROWS_SHOWN } from '../listing.js'
import { operate } from '../operate.js'
import { type CommonOptions, serviceCommand, wholeNumber } from '../options.js'
import { table } from '../output.js'

function ledgerTable(entries: LedgerEntry | LedgerEntry[]): string {
  const rows = [entries].flat().map(({ keyId, requestId, ...entry }) => ({ ...entry, key: keyId, request: requestId }))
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

  showEntries<LedgerEntry>(serviceCommand(credits, 'history', "show an account's ledger, newest first"), {
    list: (lintel, account, page) => lintel.credits.history(account, page),
    find: (lintel, requestId, search) => lintel.credits.find(requestId, search),
    forPeople: ledgerTable,
    noneFound: 'The ledger has nothing for this request. It keeps the calls that were charged.',
  })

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
