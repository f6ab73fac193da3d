import { areaOf } from '../checks/index.js'
import { factsOf } from './grounds.js'
import { loadLines } from './load/presentation.js'
import { detailsOf, escapeMarkup, headlineOf, type Report, type Result, scopeOf } from './report.js'

interface Case {
  area: string
  name: string
  seconds?: number
  outcome?: 'failure' | 'error' | 'skipped'
  message?: string
  details?: string[]
}

function caseOf(result: Result): Case {
  const { id, status, durationMs, expected, note, incomplete, known } = result
  const hasFailed = status === 'failed' || incomplete
  return {
    area: areaOf(id),
    name: id,
    seconds: durationMs / 1000,
    // A known failure must not be counted among the passes.
    outcome: hasFailed ? 'failure' : status === 'skipped' || known ? 'skipped' : undefined,
    message: expected && !known ? `Expected ${expected}` : note,
    details: status === 'skipped' && !incomplete ? [] : detailsOf(result).map((line) => line.join(': ')),
  }
}

/** Most viewers show nothing but test cases, so what qualifies the whole run is one too. */
function casesOfRun(report: Report): Case[] {
  const { mismatch, error, partial } = report
  const ofKit = (name: string, outcome: Case['outcome'], message?: string, details?: string[]): Case[] =>
    message ? [{ area: 'kit', name, outcome, message, details }] : []
  return [
    ...ofKit('the server publishes a different contract', 'skipped', mismatch?.summary, mismatch?.differences),
    ...ofKit('run', 'error', error),
    ...(partial ? ofKit('the checks that --only left out', 'skipped', scopeOf(report)) : []),
  ]
}

function testCase({ area, name, seconds = 0, outcome, message = '', details = [] }: Case): string {
  const text = escapeMarkup(details.join('\n'))
  const output = text && `<system-out>${text}</system-out>`
  const opening = `<${outcome} message="${escapeMarkup(message)}"`
  let body = output
  if (outcome === 'failure') body = `${opening}>${text}</failure>`
  else if (outcome) body = `${opening}/>${output}`
  return `    <testcase classname="${area}" name="${escapeMarkup(name)}" time="${seconds}">${body}</testcase>`
}

function propertiesOf(report: Report): string[] {
  const properties = [
    ['mismatch', report.mismatch?.summary],
    ['verdict', headlineOf(report).join(' ')],
    ['url', report.url],
    ...factsOf(report).map(([label, lines]) => [label.toLowerCase(), lines.join('; ')]),
    ...Object.entries(report.coverage).map(([area, { verdict }]) => [`coverage.${area}`, verdict]),
  ]
  return properties.flatMap(([name, value]) =>
    value ? [`      <property name="${name}" value="${escapeMarkup(value)}"/>`] : [],
  )
}

export function junitReport(report: Report): string {
  const { service, durationMs, startedAt, partial, load } = report
  const cases = [...casesOfRun(report), ...report.checks.map(caseOf)]
  const having = (wanted: Case['outcome']): number => cases.filter(({ outcome }) => outcome === wanted).length
  const counts = `tests="${cases.length}" failures="${having('failure')}" errors="${having('error')}" skipped="${having('skipped')}" time="${durationMs / 1000}"`
  const name = escapeMarkup(partial ? `${service} (partial run)` : service)
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${counts}>`,
    `  <testsuite name="${name}" timestamp="${startedAt}" ${counts}>`,
    '    <properties>',
    ...propertiesOf(report),
    '    </properties>',
    ...cases.map(testCase),
    ...(load ? [`    <system-out>${escapeMarkup(loadLines(load).join('\n'))}</system-out>`] : []),
    '  </testsuite>',
    '</testsuites>\n',
  ].join('\n')
}
