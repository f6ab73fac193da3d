import { styleText } from 'node:util'
import { inSeconds } from '../config/units.js'
import { detailsOf, type Report, type Result, type Status, tallyOf } from './report.js'

const LABELS = {
  passed: ['pass', 'green'],
  failed: ['FAIL', 'red'],
  warning: ['warn', 'yellow'],
  skipped: ['skip', 'gray'],
} as const

function labelOf(status: Status, colour: boolean): string {
  const [label, style] = LABELS[status]
  return colour ? styleText(style, label) : label
}

export function progressLine({ status, id, note }: Result, colour: boolean): string {
  return `${labelOf(status, colour)}  ${id}${status === 'passed' && note ? `  ${note}` : ''}`
}

export function terminalReport(report: Report, colour: boolean): string {
  const lines = report.warnings.map((warning) => `Note: ${warning}`)
  const skips = new Map<string, Result[]>()
  for (const result of report.checks.filter(({ status }) => status === 'skipped')) {
    const reason = `${result.note}${result.incomplete ? ' This leaves the run incomplete.' : ''}`
    skips.set(reason, [...(skips.get(reason) ?? []), result])
  }
  for (const [reason, results] of skips) {
    lines.push('', `${labelOf('skipped', colour)}  ${reason}`, `      ${results.map(({ id }) => id).join(', ')}`)
    const answer = results.find(({ received }) => received)?.received
    if (answer) lines.push(`      The first answer: ${answer}`)
  }
  // Failures go last, where the eye is when the run ends.
  for (const status of ['warning', 'failed'] as const) {
    for (const result of report.checks.filter((result) => result.status === status)) {
      lines.push('', `${labelOf(status, colour)}  ${result.id}`)
      lines.push(...detailsOf(result, report.seed).map(([label, text]) => `      ${label.padEnd(9)}${text}`))
    }
  }
  lines.push('', `${report.service} at ${report.url}`)
  lines.push(`${report.verdict}: ${tallyOf(report)}, in ${inSeconds(report.durationMs)} with seed ${report.seed}.`)
  return lines.join('\n')
}
