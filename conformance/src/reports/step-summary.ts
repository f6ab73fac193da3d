// GitHub reads no Markdown inside a block of HTML, and makes no link, mention or emoji inside <code>. A blank line would
// end such a block, so every text is kept to one line.

import { factsOf } from './grounds.js'
import { loadMarkdown } from './load/presentation.js'
import {
  detailsOf,
  escapeMarkup,
  headlineOf,
  type Report,
  type Result,
  STATUSES,
  skipGroupsOf,
  troublesOf,
} from './report.js'

/** These keep a summary under 1 MiB, past which GitHub drops all of it. */
const MOST_ITEMS = 25
const LONGEST_TEXT = 600

function code(text: string): string {
  const line = text.replace(/\s+/g, ' ')
  const short = line.length > LONGEST_TEXT ? `${line.slice(0, LONGEST_TEXT).toWellFormed()}…` : line
  return `<code>${escapeMarkup(short).replace(/[`[\]|]/g, (character) => `&#${character.charCodeAt(0)};`)}</code>`
}

function bounded<Item>(items: Item[], render: (item: Item) => string): string[] {
  const more = items.length > MOST_ITEMS ? [`and ${items.length - MOST_ITEMS} more, which the log has`] : []
  return [...items.slice(0, MOST_ITEMS).map(render), ...more]
}

function list(title: string, items: string[]): string {
  return items.length > 0 ? `<h3>${title}</h3>\n<ul>\n${items.map((item) => `<li>${item}</li>`).join('\n')}\n</ul>` : ''
}

function table(rows: string[][]): string {
  const row = ([heading, ...cells]: string[]): string =>
    `<tr><th align="left">${heading}</th>${cells.map((cell) => `<td>${cell}</td>`).join('')}</tr>`
  return rows.length > 0 ? `<table>\n${rows.map(row).join('\n')}\n</table>` : ''
}

function trouble(result: Result): string {
  const details = detailsOf(result).flatMap(([label, text]) =>
    label === 'Replay' ? [] : `<br>${label}: ${code(text)}`,
  )
  return `<b>${result.known ? 'known failure' : result.status}</b> ${code(result.id)}${details.join('')}`
}

export function stepSummary(report: Report): string {
  const { mismatch, error, verdict, service, url, coverage, load } = report
  const [counts = '', ...standings] = headlineOf(report)
  const areas = Object.entries(coverage).map(([area, own]) => [
    area,
    own.verdict,
    STATUSES.flatMap((status) => (own[status] > 0 ? `${own[status]} ${status}` : [])).join(', '),
  ])
  const skips = bounded(
    skipGroupsOf(report),
    ({ reason, incomplete, checks }) =>
      `${incomplete ? '<b>Incomplete.</b> ' : ''}${code(reason)}<br>${code(checks.join(', '))}`,
  )
  const blocks = [
    mismatch && `<p>${code(mismatch.summary)}</p>\n${list('Differences', mismatch.differences.map(code))}`,
    `<h2>${verdict}: ${code(service)}</h2>`,
    `<p>${code(url)}</p>`,
    error ? `<p>${code(error)}</p>` : `<p><b>${counts}</b><br>${standings.map(code).join('<br>')}</p>`,
    list('Needs attention', bounded(troublesOf(report), trouble)),
    load && loadMarkdown(load),
    areas.length > 0 && `<h3>Coverage by area</h3>\n${table(areas)}`,
    `<h3>What was run</h3>\n${table(factsOf(report).map(([label, lines]) => [label, bounded(lines, code).join('<br>')]))}`,
    list('Notes', bounded(report.warnings, code)),
    skips.length > 0 && `<details><summary>Why checks were skipped</summary>\n${list('Skipped', skips)}\n</details>`,
  ]
  return `${blocks.filter(Boolean).join('\n\n')}\n\n`
}
