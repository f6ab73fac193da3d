// The ledger and the audit trail are read alike: by account and in pages, or by the id of a request.
import { type Command, Option } from 'commander'
import type { RequestSearch } from '../operations/by-request.js'
import type { AllOperations } from '../operations/operations.js'
import type { Page } from '../operations/paging.js'
import { LintelError } from '../store/errors.js'
import { type ListOptions, printList, withListOptions } from './listing.js'
import { operate } from './operate.js'
import { wholeNumber } from './options.js'

interface Entries<Entry> {
  list(lintel: AllOperations, account: string, page: Page): Promise<Entry[]>
  find(lintel: AllOperations, requestId: string, search: RequestSearch): Promise<Entry[]>
  forPeople(entries: Entry[]): string
  /** Says which requests leave an entry. */
  noneFound: string
}

export function showEntries<Entry extends { id: number }>(command: Command, entries: Entries<Entry>): void {
  const byRequest = new Option('--request <id>', 'only those of the request with this X-Request-Id')
  withListOptions(command)
    .argument('[name]', 'the account, which --request does not need')
    .option('--before <id>', 'only entries older than the one with this id', wholeNumber)
    .addOption(byRequest.conflicts(['before', 'limit']))
    .action((account: string | undefined, { request, ...options }: ListOptions & Page & { request?: string }) => {
      if (request !== undefined) {
        return operate(
          options,
          (lintel) => entries.find(lintel, request, { account }),
          (found) => (found.length > 0 ? entries.forPeople(found) : entries.noneFound),
        )
      }
      if (account === undefined) throw new LintelError('invalid', "Give an account's name, or --request ID.")
      return printList(options, {
        flag: '--before',
        from: options.before,
        read: (lintel, limit, before) => entries.list(lintel, account, { limit, before }),
        cursorOf: (entry: Entry) => entry.id,
        forPeople: entries.forPeople,
      })
    })
}
