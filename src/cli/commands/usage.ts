import { type Command, Option } from 'commander'
import type { UsageRow } from '../../operations/usage.js'
import { printList, type ReportOptions, withReportOptions } from '../listing.js'
import { serviceCommand } from '../options.js'
import { table } from '../output.js'

function usageTable(found: UsageRow[]): string {
  const rows = found.map(({ account, tool, day, calls, credits }) => ({ account, tool, day, calls, credits }))
  return table(rows, 'There was no usage.')
}

export function registerUsage(program: Command): void {
  const command = serviceCommand(program, 'usage', 'show calls and credits by account, tool and UTC day')
    .option('--account <name>', 'only this account')
    .addOption(new Option('--csv', 'print every row as CSV, for a spreadsheet').conflicts('json'))
  withReportOptions(command).action(async (options: ReportOptions & { account?: string; csv?: boolean }) => {
    const { account, since, until, csv } = options
    return printList(options, {
      flag: '--after',
      from: options.after,
      read: (lintel, limit, after) => lintel.usage.list({ account, since, until, limit, after }),
      cursorOf: (row: UsageRow) => row.cursor,
      forPeople: usageTable,
      forPrograms: csv ? (await import('../usage-csv.js')).usageCsv : undefined,
    })
  })
}
