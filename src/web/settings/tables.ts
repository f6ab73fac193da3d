import { partsOfOutcome } from '../../store/activity.js'
import { number, time } from '../pages/format.js'
import { type Content, type Html, html } from '../pages/html.js'
import { type Column, named, table } from '../pages/parts.js'
import type { Viewer } from '../sign-in/session.js'
import type { CallRow, LedgerRow } from './overview.js'
import { type ListPage, noRows } from './paging.js'

const ENTRY_KINDS: Record<string, string> = {
  grant: 'Credits added',
  spend: 'Spent elsewhere',
  adjustment: 'Adjustment',
  allowance: 'Allowance',
  expiry: 'Unused allowance ended',
}

/** For the whole account's view, where any row has a user. */
export function userColumn<Row extends { user: string | null }>(rows: Row[], viewer: Viewer): Column<Row> | false {
  const isWanted = viewer.user === null && rows.some(({ user }) => user !== null)
  return isWanted && { heading: 'User', cell: ({ user }) => user !== null && named(user) }
}

function resultOf(call: CallRow): Html {
  const { outcome, limit, reason } = partsOfOutcome(call.outcome)
  const badge = html`<span class="badge ${outcome === 'ok' ? 'good' : 'bad'}">${outcome}</span>`
  const cause = limit ?? reason
  return html`${badge}${call.count > 1 && ` × ${number(call.count)}`}${cause && html` <code>${cause}</code>`}`
}

export function callsTable(calls: ListPage<CallRow>, viewer: Viewer): Html {
  if (calls.rows.length === 0) return noRows(calls, 'No recent calls.')
  return table('Recent calls', calls.rows, [
    { heading: 'Time', cell: (call) => time(call.at, 'minute') },
    { heading: 'Key or app', cell: (call) => named(call.key) },
    userColumn(calls.rows, viewer),
    { heading: 'Tool', cell: (call) => (call.tool ? html`<code>${call.tool}</code>` : 'Whole request') },
    { heading: 'Result', cell: resultOf },
  ])
}

function entryText({ kind, tool, key, note }: LedgerRow): Html {
  const detail = key ?? note
  const what = kind === 'call' ? html`<code>${tool}</code>` : ENTRY_KINDS[kind]
  return html`${what} ${detail && html`<span class="muted">${named(detail)}</span>`}`
}

function signed({ amount }: LedgerRow): Content {
  const credits = Number(amount)
  return credits > 0 ? html`<span class="gain">+${number(credits)}</span>` : `−${number(-credits)}`
}

/** The running balance is left out for one user, since it moves with the others' spending. */
export function ledgerTable(ledger: ListPage<LedgerRow>, viewer: Viewer): Html {
  if (ledger.rows.length === 0) return noRows(ledger, 'No entries.')
  return table('Ledger', ledger.rows, [
    { heading: 'Time', cell: (entry) => time(entry.at, 'minute') },
    { heading: 'Entry', cell: entryText },
    userColumn(ledger.rows, viewer),
    { heading: 'Credits', cell: signed, isNumber: true },
    viewer.user === null && { heading: 'Balance', cell: (entry) => number(Number(entry.balance)), isNumber: true },
  ])
}
