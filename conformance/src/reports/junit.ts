import { areaOf } from '../checks/index.js'
import { detailsOf, escapeMarkup, type Report, type Result } from './report.js'

function testCase(result: Result): string {
  const { id, status, durationMs, expected, note, incomplete } = result
  const details = escapeMarkup(
    detailsOf(result)
      .map((line) => line.join(': '))
      .join('\n'),
  )
  const message = escapeMarkup(expected ? `Expected ${expected}` : (note ?? ''))
  let body = details && `<system-out>${details}</system-out>`
  if (status === 'failed' || incomplete) body = `<failure message="${message}">${details}</failure>`
  else if (status === 'skipped') body = `<skipped message="${message}"/>`
  return `    <testcase classname="${areaOf(id)}" name="${escapeMarkup(id)}" time="${durationMs / 1000}">${body}</testcase>`
}

export function junitReport({ checks, service, durationMs, startedAt, error }: Report): string {
  const failures = checks.filter(({ status, incomplete }) => status === 'failed' || incomplete).length
  const skipped = checks.filter(({ status, incomplete }) => status === 'skipped' && !incomplete).length
  const errors = error
    ? [`    <testcase classname="kit" name="run"><error message="${escapeMarkup(error)}"/></testcase>`]
    : []
  const counts = `tests="${checks.length + errors.length}" failures="${failures}" errors="${errors.length}" skipped="${skipped}" time="${durationMs / 1000}"`
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${counts}>`,
    `  <testsuite name="${escapeMarkup(service)}" timestamp="${startedAt}" ${counts}>`,
    ...errors,
    ...checks.map(testCase),
    '  </testsuite>',
    '</testsuites>\n',
  ].join('\n')
}
