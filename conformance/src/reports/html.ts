import { factsOf } from './grounds.js'
import { loadSection } from './load/presentation.js'
import {
  type Coverage,
  checkOf,
  detailsOf,
  groupBy,
  headlineOf,
  type Mismatch,
  type Report,
  type Result,
  type SkipGroup,
  skipGroupsOf,
  escapeMarkup as text,
  troublesOf,
} from './report.js'

const STYLE = `
:root { color-scheme: light dark; --line: #8884; --failed: #c5221f; --warning: #8a5a00; --passed: #187a3b; --skipped: #666 }
@media (prefers-color-scheme: dark) { :root { --failed: #ff8a80; --warning: #f2c14e; --passed: #6fd08c; --skipped: #aaa } }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 1.5rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 1.6rem } h2 { margin: 2rem 0 .5rem; font-size: 1.2rem } p { margin: .4rem 0 }
code, dd.code { font: 13px/1.5 ui-monospace, monospace } dd.code { background: #8881; padding: .3rem .5rem }
.verdict { font-size: 1.2rem; font-weight: 600; margin-top: 1rem } .quiet { color: var(--skipped) }
.failed { color: var(--failed) } .warning { color: var(--warning) } .passed { color: var(--passed) } .skipped { color: var(--skipped) }
table { border-collapse: collapse } th, td { padding: .2rem .8rem .2rem 0; text-align: left; vertical-align: top; overflow-wrap: normal }
td:last-child { padding-right: 0 }
h3 { font-size: inherit; margin: 0 } h3 code, summary code { font-weight: 600 }
details, article { border-top: 1px solid var(--line); padding: .5rem 0 } summary { cursor: pointer }
.mismatch { border-left: 4px solid var(--warning); background: #8881; padding: .3rem .8rem; margin-bottom: 1.2rem }
.mismatch details { border: 0; padding: 0 0 .3rem } dd p { margin: 0 }
ul { margin: .4rem 0; padding-left: 1.2rem }
dl { display: grid; grid-template-columns: 4.6rem minmax(0, 1fr); gap: .3rem; margin: .4rem 0 } dt { color: var(--skipped) } dd { margin: 0 }
@media (max-width: 30rem) { dl { display: block } dd { margin-bottom: .4rem } }
`
const CODE_LABELS = ['Sent', 'Received', 'Repeat', 'Replay']
/** More differences than this would push the verdict off a phone's screen. */
const MOST_SHOWN_AT_ONCE = 3
const COLOURS = {
  failed: 'failed',
  proved: 'passed',
  'partly proved': 'warning',
  'not proved': 'skipped',
  'not declared': 'skipped',
}

function section(title: string, parts: string[], [before, after] = ['', '']): string {
  return parts.length > 0 ? `<h2>${title}</h2>\n${before}${parts.join('\n')}${after}` : ''
}

function trouble(result: Result): string {
  const rows = detailsOf(result).map(
    ([label, value]) => `<dt>${label}</dt><dd${CODE_LABELS.includes(label) ? ' class="code"' : ''}>${text(value)}</dd>`,
  )
  const heading = `<h3><span class="${result.status}">${result.known ? 'known failure' : result.status}</span> <code>${text(result.id)}</code></h3>`
  return `<article>${heading}<dl>${rows.join('')}</dl></article>`
}

function areaRow([area, { verdict, ...counts }]: [string, Coverage]): string {
  const figures = Object.entries(counts).flatMap(([status, count]) => (count > 0 ? [`${count}&nbsp;${status}`] : []))
  return `<tr><th scope="row">${area}</th><td><b class="${COLOURS[verdict]}">${verdict}</b></td><td>${figures.join(', ')}</td></tr>`
}

function skipGroup({ reason, incomplete, checks, answer }: SkipGroup): string {
  const summary = `${incomplete ? '<b class="failed">Incomplete.</b> ' : ''}${text(reason)}`
  const evidence = answer ? `<dl><dt>Answer</dt><dd class="code">${text(answer)}</dd></dl>` : ''
  const body = `<p><code>${text(checks.join(', '))}</code></p>${evidence}`
  return `<details${incomplete ? ' open' : ''}><summary>${summary}</summary>${body}</details>`
}

function passes([check, results]: [string, Result[]]): string {
  const items = results.map(({ id, note }) => `<li><code>${text(id)}</code> ${text(note ?? '')}</li>`)
  const summary = `<code>${text(check)}</code>${results.length > 1 ? ` (${results.length})` : ''}`
  return `<details><summary>${summary}</summary><p>${text(results[0]?.rule ?? '')}</p><ul>${items.join('')}</ul></details>`
}

function mismatchNotice({ summary, differences }: Mismatch): string {
  const items = differences.map((line) => `<li><code>${text(line)}</code></li>`)
  const list = `<details${items.length > MOST_SHOWN_AT_ONCE ? '' : ' open'}><summary>The differences</summary><ul>${items.join('')}</ul></details>`
  return `<div class="mismatch"><p><b>${text(summary)}</b></p>${list}</div>`
}

function fact([label, lines]: [string, string[]]): string {
  return `<dt>${label}</dt><dd>${lines.map((line) => `<p>${text(line)}</p>`).join('')}</dd>`
}

function colourOf({ exitCode, verdict }: Report): string {
  if (exitCode !== 0) return 'failed'
  return verdict === 'Passed' ? 'passed' : 'warning'
}

export function htmlReport(report: Report): string {
  const [verdict = '', ...standings] = headlineOf(report)
  const passed = report.checks.filter(({ status }) => status === 'passed')
  const items = (lines: string[]): string[] => lines.map((line) => `<li>${text(line)}</li>`)
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${report.verdict}: ${text(report.service)}</title>
<style>${STYLE}</style>
${report.mismatch ? mismatchNotice(report.mismatch) : ''}
<h1>${text(report.service)}</h1>
<p class="quiet">${text(report.url)}</p>
<p class="verdict ${colourOf(report)}">${text(verdict)}</p>
<p>${text(standings.join(' '))}</p>
${section('Needs attention', troublesOf(report).map(trouble))}
${report.load ? loadSection(report.load) : ''}
${section('What was run', factsOf(report).map(fact), ['<dl>', '</dl>'])}
${section('Coverage by area', Object.entries(report.coverage).map(areaRow), ['<table>', '</table>'])}
${section('To prove more', items(report.advice), ['<ul>', '</ul>'])}
${section('Notes', items(report.warnings), ['<ul>', '</ul>'])}
${section('Skipped', skipGroupsOf(report).map(skipGroup))}
${section('Passed', groupBy(passed, ({ id }) => checkOf(id)).map(passes))}
</html>
`
}
