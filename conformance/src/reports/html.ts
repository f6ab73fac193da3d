import { areaOf } from '../checks/index.js'
import { inSeconds } from '../config/units.js'
import { detailsOf, type Report, type Result, STATUSES, tallyOf, escapeMarkup as text } from './report.js'

const STYLE = `
:root { color-scheme: light dark; --line: #8884; --failed: #c5221f; --warning: #8a5a00; --passed: #187a3b; --skipped: #666 }
@media (prefers-color-scheme: dark) { :root { --failed: #ff8a80; --warning: #f2c14e; --passed: #6fd08c; --skipped: #aaa } }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { margin: 0 } h2 { margin: 2rem 0 .5rem } a { color: inherit }
code, dd.code { font: 13px/1.5 ui-monospace, monospace } dd.code { background: #8881; padding: .3rem .5rem }
.verdict { font-size: 1.2rem; font-weight: 600 } .quiet { color: var(--skipped) }
.failed { color: var(--failed) } .warning { color: var(--warning) } .passed { color: var(--passed) } .skipped { color: var(--skipped) }
table { border-collapse: collapse } th, td { padding: .15rem 1.2rem .15rem 0; text-align: right; overflow-wrap: normal } th:first-child { text-align: left }
article > code, summary code { font-weight: 600; margin-right: .4rem }
details, article { border-top: 1px solid var(--line); padding: .45rem 0 } summary { cursor: pointer }
b.status { display: inline-block; width: 4.6rem } ul { list-style: none; margin: .4rem 0; padding-left: 1.1rem }
dl { display: grid; grid-template-columns: 4.6rem minmax(0, 1fr); gap: .3rem; margin: .4rem 0 } dt { color: var(--skipped) } dd { margin: 0 }
@media (max-width: 30rem) { th, td { padding-right: .5rem; font-size: 13px } dl { display: block } }
`

function groupBy(results: Result[], keyOf: (id: string) => string): [string, Result[]][] {
  const keys = new Set(results.map(({ id }) => keyOf(id)))
  return [...keys].map((key) => [key, results.filter(({ id }) => keyOf(id) === key)])
}

function heading(status: string, id: string): string {
  return `<b class="status ${status}">${status}</b> <code>${text(id)}</code>`
}

function trouble(result: Result, seed: number): string {
  const rows = detailsOf(result, seed).map(([label, value]) => {
    const kind = label === 'Received' || label === 'Replay' ? ' class="code"' : ''
    return `<dt>${label}</dt><dd${kind}>${text(value)}</dd>`
  })
  return `<article>${heading(result.status, result.id)}<dl>${rows.join('')}</dl></article>`
}

function check([id, results]: [string, Result[]]): string {
  const worst = STATUSES.find((status) => results.some((result) => result.status === status)) ?? 'passed'
  const passed = results.filter(({ status }) => status === 'passed').length
  const share = results.length > 1 ? ` (${passed} of ${results.length} passed)` : ''
  const items = results.map(({ status, id, note }) => `<li>${heading(status, id)} ${text(note ?? '')}</li>`)
  const rule = `<span class="quiet">${text(results[0]?.rule ?? '')}${share}</span>`
  return `<details><summary>${heading(worst, id)} ${rule}</summary><ul>${items.join('')}</ul></details>`
}

function areaRow([area, results]: [string, Result[]]): string {
  const cells = STATUSES.map((status) => {
    const count = results.filter((result) => result.status === status).length
    return count > 0 ? `<td class="${status}">${count}</td>` : '<td class="quiet">–</td>'
  })
  return `<tr><th scope="row"><a href="#${area}">${area}</a></th>${cells.join('')}</tr>`
}

export function htmlReport(report: Report): string {
  const areas = groupBy(report.checks, areaOf)
  const troubles = ['failed', 'warning'].flatMap((status) => report.checks.filter((result) => result.status === status))
  const incomplete = report.checks.filter((result) => result.incomplete)
  const attention = [...troubles, ...incomplete].map((result) => trouble(result, report.seed))
  const sections = areas.map(([area, results]) => {
    const checks = groupBy(results, (id) => id.split(':')[0] ?? id).map(check)
    return `<h2 id="${area}">${area}</h2>\n${checks.join('\n')}`
  })
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${report.verdict}: ${text(report.service)}</title>
<style>${STYLE}</style>
<h1>${text(report.service)}</h1>
<p class="quiet">${text(report.url)}<br>${report.startedAt}, ${inSeconds(report.durationMs)}, seed ${report.seed}, ${report.kit}</p>
<p class="verdict ${report.exitCode === 0 ? 'passed' : 'failed'}">${report.verdict}: ${tallyOf(report)}</p>
${report.warnings.map((warning) => `<p class="warning">${text(warning)}</p>`).join('\n')}
<table><tr><th>Area</th>${STATUSES.map((status) => `<th>${status}</th>`).join('')}</tr>
${areas.map(areaRow).join('\n')}</table>
${attention.length > 0 ? `<h2>Needs attention</h2>\n${attention.join('\n')}` : ''}
${sections.join('\n')}
</html>
`
}
