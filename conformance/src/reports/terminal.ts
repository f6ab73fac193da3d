import { styleText } from 'node:util'
import { factsOf } from './grounds.js'
import { loadLines } from './load/presentation.js'
import { detailsOf, headlineOf, type Report, type Result, type Status, skipGroupsOf, troublesOf } from './report.js'

const LABELS = {
  passed: ['pass', 'green'],
  failed: ['FAIL', 'red'],
  warning: ['warn', 'yellow'],
  skipped: ['skip', 'gray'],
} as const
const INDENT = '      '

function labelOf(status: Status, colour: boolean): string {
  const [label, style] = LABELS[status]
  return colour ? styleText(style, label) : label
}

export function progressLine({ status, id, note }: Result, colour: boolean): string {
  return `${labelOf(status, colour)}  ${id}${status === 'passed' && note ? `  ${note}` : ''}`
}

export function terminalReport(report: Report, colour: boolean): string {
  const troubles = troublesOf(report).map((result) => [
    `${labelOf(result.status, colour)}  ${result.id}`,
    ...detailsOf(result).map(([label, text]) => `${INDENT}${label.padEnd(9)}${text}`),
  ])
  const skips = skipGroupsOf(report).flatMap(({ reason, incomplete, checks, answer }) => [
    `${labelOf('skipped', colour)}  ${reason}${incomplete ? ' This leaves the run incomplete.' : ''}`,
    INDENT + checks.join(', '),
    ...(answer ? [`${INDENT}The first answer: ${answer}`] : []),
  ])
  const notes = report.warnings.map((warning) => `Note: ${warning}`)
  const facts = factsOf(report).flatMap(([label, lines]) =>
    lines.map((line, index) => `${(index === 0 ? label : '').padEnd(10)}${line}`),
  )
  const ending = [`${report.service} at ${report.url}`, headlineOf(report).join(' ')]
  const load = report.load ? loadLines(report.load) : []
  const paragraphs = [...troubles, skips, notes, load, facts, ending, report.advice].filter(({ length }) => length > 0)
  return paragraphs.map((lines) => `\n${lines.join('\n')}`).join('\n')
}
