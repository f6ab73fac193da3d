import type { Command } from 'commander'
import type { ActivityRow } from '../../operations/activity.js'
import { timeInSentence } from '../../runtime/refusal.js'
import { ACTIVITY_DAYS } from '../../store/sweep.js'
import { printList, type ReportOptions, withReportOptions } from '../listing.js'
import { serviceCommand } from '../options.js'
import { table } from '../output.js'

function activityTable(found: ActivityRow[], refused: boolean | undefined): string {
  const rows = found.map((row) => ({
    account: row.account,
    tool: row.tool,
    outcome: row.outcome,
    limit: row.limit && !row.refused ? `${row.limit} (not enforced)` : row.limit,
    reason: row.reason,
    count: row.count,
    last: timeInSentence(row.lastAt),
    user: row.user,
    key: row.keyId,
    'key name': row.keyName,
  }))
  const none = refused ? 'There were no refusals.' : 'There was no activity.'
  return table(
    rows,
    `${none} Only ${ACTIVITY_DAYS} days are kept, and a request whose key Lintel does not know is only in the log.`,
  )
}

export function registerActivity(program: Command): void {
  const description = "show the last week's calls and refusals by tool and limit, refusals first"
  const command = serviceCommand(program, 'activity [account]', description).option('--refused', 'only refusals')
  withReportOptions(command).action((account: string | undefined, options: ReportOptions & { refused?: boolean }) => {
    const { since, until, refused } = options
    return printList(options, {
      flag: '--after',
      from: options.after,
      read: (lintel, limit, after) => lintel.activity.list({ account, since, until, refused, limit, after }),
      cursorOf: (row: ActivityRow) => row.cursor,
      forPeople: (rows) => activityTable(rows, refused),
    })
  })
}
