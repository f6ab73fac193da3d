import type { LoadFigures } from '../../load/figures.js'
import { summaryOf, type Table, tablesOf, timelineTable } from '../../load/tables.js'
import { escapeMarkup as text } from '../report.js'
import { CHART_STYLE, chartMarkup } from './chart.js'
import { chartsOf } from './charts.js'

const TABLE_STYLE = `
.load .table { overflow-x: auto; margin: 1rem 0 } .load table { font-variant-numeric: tabular-nums }
.load caption { text-align: left; font-weight: 600 } .load thead { color: var(--second) }
.load tbody tr { border-top: 1px solid #8884 }
.load tr > * { padding: .2rem 0 .2rem 1.2rem; text-align: right; vertical-align: bottom } .load td { white-space: nowrap }
.load tr > :first-child { padding-left: 0; text-align: left } .load th { font-weight: 400 }
@media (max-width: 30rem) { .load table { font-size: 12px; width: 100% } .load tr > * { padding-left: .4rem } }
`

function htmlTable({ caption, head, rows }: Table): string {
  const headings = head.map((cell) => `<th scope="col">${text(cell)}</th>`)
  const body = rows.map(([name = '', ...cells]) => {
    const breakable = text(name).replaceAll('_', '_<wbr>')
    return `<tr><th scope="row">${breakable}</th>${cells.map((cell) => `<td>${text(cell)}</td>`).join('')}</tr>`
  })
  return `<div class="table" role="group" aria-label="${text(caption)}" tabindex="0"><table><caption>${text(caption)}</caption>
<thead><tr>${headings.join('')}</tr></thead><tbody>${body.join('\n')}</tbody></table></div>`
}

/** A part of the HTML report, with its heading and its own style. */
export function loadSection(figures: LoadFigures): string {
  return `<section class="load"><style>${TABLE_STYLE}${CHART_STYLE}</style>
<h2>Load</h2>
<p>${text(summaryOf(figures))}</p>
${tablesOf(figures).map(htmlTable).join('\n')}
${chartsOf(figures).map(chartMarkup).join('\n')}
<details><summary>The charts as a table</summary>${htmlTable(timelineTable(figures))}</details>
</section>`
}

function alignedLines({ caption, head, rows }: Table): string[] {
  const all = [[caption, ...head.slice(1)], ...rows.map(([name, ...cells]) => [`  ${name}`, ...cells])]
  const widths = head.map((_, column) => Math.max(...all.map((row) => row[column]?.length ?? 0)))
  const padded = (cell: string, column: number): string =>
    column === 0 ? cell.padEnd(widths[0] ?? 0) : cell.padStart(widths[column] ?? 0)
  return all.map((row) => row.map(padded).join('  '))
}

/** For the terminal. */
export function loadLines(figures: LoadFigures): string[] {
  return [`Load: ${summaryOf(figures)}`, ...tablesOf(figures).flatMap((table) => ['', ...alignedLines(table)])]
}

/** A tool's name is the server's text, and must not become a link, a tag or another cell. */
function markdownText(plain: string): string {
  return plain.replace(/[\\`*_[\]<>|&~$@#:]|(?<=www)\./gi, '\\$&').replace(/\s+/g, ' ')
}

function markdownTable({ caption, head, rows }: Table): string {
  const line = (cells: string[]): string => `| ${cells.join(' | ')} |`
  const rule = head.map((_, column) => (column === 0 ? '---' : '---:'))
  const body = rows.map((row) => line(row.map(markdownText)))
  return [line([caption, ...head.slice(1)]), line(rule), ...body].join('\n')
}

/** For GitHub's step summary. */
export function loadMarkdown(figures: LoadFigures): string {
  return [`**Load:** ${markdownText(summaryOf(figures))}`, ...tablesOf(figures).map(markdownTable)].join('\n\n')
}
