import type { Command } from 'commander'
import type { KeyOptions, KeyRecord } from '../../operations/keys.js'
import { type ListOptions, printList, withListOptions } from '../listing.js'
import { operate } from '../operate.js'
import { type CommonOptions, commaList, noneAsNull, serviceCommand, wholeNumber } from '../options.js'
import { table } from '../output.js'

interface Options extends CommonOptions {
  account: string
  user?: string
  name?: string
  scopes?: string[]
  dailyCredits?: number | 'none'
  expires?: string
}

function withKeyOptions(command: Command): Command {
  return command
    .option('--name <name>', 'what its owner calls it')
    .option('--scopes <a,b>', "a new key has all of the spec's without this", commaList)
    .option(
      '--daily-credits <n>',
      "the most that it may spend in a UTC day, or none; a new key has the spec's default without this",
      (text) => (text === 'none' ? text : wholeNumber(text)),
    )
    .option('--expires <date>', 'an ISO day or timestamp (UTC unless it has a zone), or none')
}

function keyOptions({ name, scopes, dailyCredits, expires }: Options): KeyOptions {
  return { name, scopes, dailyCredits: noneAsNull(dailyCredits), expiresAt: noneAsNull(expires) }
}

function statusOf({ revokedAt, expiresAt }: KeyRecord): string {
  if (revokedAt) return 'revoked'
  return expiresAt && Date.parse(expiresAt) <= Date.now() ? 'expired' : 'active'
}

function keyTable(keys: KeyRecord | KeyRecord[]): string {
  const rows = [keys].flat().map((key) => ({
    id: key.id,
    account: key.account,
    user: key.user,
    name: key.kind === 'grant' ? `${key.name} (OAuth)` : key.external ? `${key.name} (external)` : key.name,
    status: statusOf(key),
    scopes: key.scopes.join(','),
    'daily credits': key.dailyCredits,
    expires: key.expiresAt,
    'last used': key.lastUsedAt,
  }))
  return table(rows, 'There are no keys. Make one with "lintel keys create --account NAME".')
}

export function registerKeys(program: Command): void {
  const keys = program.command('keys').description('create, update, revoke and list keys')

  withKeyOptions(serviceCommand(keys, 'create', 'create a key and print its token, once'))
    .requiredOption('--account <name>', 'the account that it belongs to')
    .option('--user <user>', 'the person within the account whom it is for')
    .action((options: Options) =>
      operate(
        options,
        (lintel) => lintel.keys.create(options.account, { ...keyOptions(options), user: options.user }),
        ({ id, token }) => `id     ${id}\ntoken  ${token}\n\nKeep the token now: only its hash is stored.`,
      ),
    )

  withKeyOptions(serviceCommand(keys, 'update <id>', 'change a key, from its next request on')).action(
    (id: string, options: Options) =>
      operate(options, (lintel) => lintel.keys.update(id, keyOptions(options)), keyTable),
  )

  serviceCommand(keys, 'revoke <id>', 'stop a key for good, from its next request on').action(
    (id: string, options: Options) => operate(options, (lintel) => lintel.keys.revoke(id), keyTable),
  )

  withListOptions(serviceCommand(keys, 'list', 'list keys and OAuth grants, newest first'))
    .option('--account <name>', 'only those of this account')
    .option('--user <user>', 'only those of this user')
    .option('--before <id>', 'only those older than the key with this id')
    .action(({ account, user, ...options }: Options & ListOptions & { before?: string }) =>
      printList(options, {
        flag: '--before',
        from: options.before,
        read: (lintel, limit, before) => lintel.keys.list({ account, user, limit, before }),
        cursorOf: (key: KeyRecord) => key.id,
        forPeople: keyTable,
      }),
    )
}
