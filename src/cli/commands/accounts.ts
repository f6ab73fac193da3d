import type { Command } from 'commander'
import type { AccountOptions, AccountRecord } from '../../operations/accounts.js'
import { LintelError } from '../../store/errors.js'
import { type ListOptions, printList, withListOptions } from '../listing.js'
import { operate } from '../operate.js'
import { type CommonOptions, noneAsNull, serviceCommand, trueOrFalse, wholeNumber } from '../options.js'
import { table } from '../output.js'

interface Options extends CommonOptions {
  credits?: number
  trialEnds?: string
  verified?: boolean
  plan?: string
  externalId?: string
}

function withAccountOptions(command: Command): Command {
  return command
    .option('--credits <n>', 'the balance, apart from any allowance', wholeNumber)
    .option('--trial-ends <date>', 'an ISO day or timestamp (UTC unless it has a zone), or none')
    .option('--verified <boolean>', "false stops all of the account's keys", trueOrFalse)
    .option('--plan <plan>', "one of the spec's plans")
    .option('--external-id <id>', "your own app's id for it, or none")
}

function accountOptions({ credits, trialEnds, verified, plan, externalId }: Options): AccountOptions {
  return { credits, verified, plan, trialEndsAt: noneAsNull(trialEnds), externalId: noneAsNull(externalId) }
}

function accountTable(accounts: AccountRecord | AccountRecord[]): string {
  const rows = [accounts].flat().map(({ name, id, externalId, plan, balance, allowance, verified, trialEndsAt }) => ({
    name,
    id,
    'external id': externalId,
    plan,
    balance,
    ...(allowance && { 'of it allowance': allowance.remaining, renews: allowance.renewsAt }),
    verified,
    'trial ends': trialEndsAt,
  }))
  return table(rows, 'There are no accounts. Make one with "lintel accounts create NAME".')
}

export function registerAccounts(program: Command): void {
  const accounts = program.command('accounts').description('create, update and list accounts, and sign in to them')

  withAccountOptions(serviceCommand(accounts, 'create <name>', 'create an account: verified, with no trial')).action(
    (name: string, options: Options) =>
      operate(options, (lintel) => lintel.accounts.create(name, accountOptions(options)), accountTable),
  )

  withAccountOptions(serviceCommand(accounts, 'update <name>', 'change an account, from its next request on')).action(
    (name: string, options: Options) => {
      const changes = accountOptions(options)
      if (Object.values(changes).every((value) => value === undefined)) {
        throw new LintelError(
          'invalid',
          'Give at least one thing to change. "lintel accounts update --help" lists them.',
        )
      }
      return operate(options, (lintel) => lintel.accounts.update(name, changes), accountTable)
    },
  )

  withAccountOptions(
    serviceCommand(accounts, 'upsert <name>', 'create the account with --external-id, or update the one that has it'),
  ).action((name: string, options: Options) => {
    const { externalId } = options
    if (externalId === undefined) throw new LintelError('invalid', 'upsert needs --external-id.')
    return operate(
      options,
      (lintel) => lintel.accounts.upsert({ ...accountOptions(options), name, externalId }),
      accountTable,
    )
  })

  serviceCommand(accounts, 'link <name>', 'print a short-lived link that signs in to Settings, once')
    .option('--user <user>', "open only this user's keys, apps and calls")
    .action((name: string, options: CommonOptions & { user?: string }) =>
      operate(
        options,
        (lintel) => lintel.accounts.link(name, { user: options.user }),
        (link) => link.url,
      ),
    )

  withListOptions(serviceCommand(accounts, 'list', 'list the accounts, by name'))
    .option('--after <name>', 'only those whose names come after this one')
    .action((options: ListOptions & { after?: string }) =>
      printList(options, {
        flag: '--after',
        from: options.after,
        read: (lintel, limit, after) => lintel.accounts.list({ limit, after }),
        cursorOf: (account: AccountRecord) => account.name,
        forPeople: accountTable,
      }),
    )
}
