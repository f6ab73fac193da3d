import { once } from 'node:events'
import { type Command, Option } from 'commander'
import type { AllOperations } from '../operations/operations.js'
import { LintelError } from '../store/errors.js'
import { withOperations } from './operate.js'
import { type CommonOptions, wholeNumber } from './options.js'
import { shellQuoted } from './shell.js'

export interface ListOptions extends CommonOptions {
  limit?: number
  all?: boolean
}

export interface Listing<Row, Cursor> {
  /** The option that goes on from a row, and what it was given. */
  flag: '--before' | '--after'
  from: Cursor | undefined
  cursorOf(row: Row): Cursor
  read(operations: AllOperations, limit: number, from: Cursor | undefined): Promise<Row[]>
  forPeople(rows: Row[]): string
  /** A format for programs other than JSON. `isFirst` asks for its header. */
  forPrograms?: ((rows: Row[], isFirst: boolean) => string) | undefined
}

export const ROWS_SHOWN = 100
const ROWS_PER_READ = 1000

export function withListOptions(command: Command): Command {
  return command
    .option('--limit <n>', `at most this many (default: ${ROWS_SHOWN}, or all with --json)`, wholeNumber)
    .addOption(new Option('--all', 'all of them, however many').conflicts('limit'))
}

export interface ReportOptions extends ListOptions {
  since?: string
  until?: string
  after?: string
}

export function withReportOptions(command: Command): Command {
  command
    .option('--since <date>', 'from this ISO day or timestamp on, in UTC')
    .option('--until <date>', 'up to this timestamp, or to the end of this day')
  return withListOptions(command).option('--after <cursor>', 'go on where a list that was cut ended')
}

/** Waits for a slow reader, so that a long list is never held in memory. */
async function write(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain')
}

/** A reader such as `head` has all that it wants. */
function endIfUnread(error: NodeJS.ErrnoException): void {
  if (error.code !== 'EPIPE') throw error
  process.exit()
}

/** The members of an array, as they stand between its brackets. */
const jsonMembers = (rows: unknown[]): string => JSON.stringify(rows, null, 2).slice(1, -2)

async function sayThereIsMore(continuation: string, isForPrograms: boolean): Promise<void> {
  const note = `There are more. To go on, repeat the command with ${continuation}, or use --all.`
  if (!isForPrograms) await write(`\n${note}\n`)
  // A filter such as grep would hide the note from the person who is watching.
  if (isForPrograms || (process.stderr.isTTY && !process.stdout.isTTY)) console.error(note)
}

/** A program would take a cut list for the whole, so its list is cut only where `--limit` asks for that. */
export function printList<Row, Cursor>(options: ListOptions, listing: Listing<Row, Cursor>): Promise<void> {
  const { forPrograms } = listing
  const isForPrograms = Boolean(options.json || forPrograms)
  const { json, all, limit = isForPrograms || all ? Number.POSITIVE_INFINITY : ROWS_SHOWN } = options
  if (limit === 0) throw new LintelError('invalid', '--limit must be 1 or more.')
  return withOperations(options, async (operations) => {
    process.stdout.on('error', endIfUnread)
    let { from } = listing
    let printed = 0
    let hasMore = true
    while (hasMore && printed < limit) {
      const wanted = Math.min(limit - printed, ROWS_PER_READ)
      const found = await listing.read(operations, wanted + 1, from)
      const rows = found.slice(0, wanted)
      hasMore = found.length > wanted
      if (rows.length === 0) break
      if (json) await write(`${printed === 0 ? '[' : ','}${jsonMembers(rows)}`)
      else if (forPrograms) await write(forPrograms(rows, printed === 0))
      else await write(`${printed === 0 ? '' : '\n'}${listing.forPeople(rows)}\n`)
      printed += rows.length
      from = listing.cursorOf(rows.at(-1) as Row)
    }
    if (json) await write(printed === 0 ? '[]\n' : '\n]\n')
    else if (printed === 0 && forPrograms) await write(forPrograms([], true))
    else if (printed === 0) await write(`${from === undefined ? listing.forPeople([]) : 'There are no more.'}\n`)
    if (hasMore) await sayThereIsMore(`${listing.flag} ${shellQuoted(String(from))}`, isForPrograms)
  })
}
