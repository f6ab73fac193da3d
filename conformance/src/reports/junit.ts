import { areaOf } from '../checks/index.js'
import { detailsOf, escapeMarkup, type Report, type Result } from './report.js'

function testCase(result: Result, seed: number): string {
  const { id, status, durationMs, expected, note, incomplete } = result
  const details = escapeMarkup(
    detailsOf(result, seed)
      .map((line) => line.join(': '))
      .join('\n'),
  )
  const message = escapeMarkup(expected ? `Expected ${expected}` : (note ?? ''))
  let body = details && `<system-out>${details}</system-out>`
  if (status === 'failed' || incomplete) body = `<failure message="${message}">${details}</failure>`
  else if (status === 'skipped') body = `<skipped message="${message}"/>`
  return `    <testcase classname="${areaOf(id)}" name="${escapeMarkup(id)}" time="${durationMs / 1000}">${body}</testcase>`
}

export function junitReport({ checks, service, durationMs, startedAt, seed }: Report): string {
  const failures = checks.filter(({ status, incomplete }) => status === 'failed' || incomplete).length
  const skipped = checks.filter(({ status, incomplete }) => status === 'skipped' && !incomplete).length
  const counts = `tests="${checks.length}" failures="${failures}" errors="0" skipped="${skipped}" time="${durationMs / 1000}"`
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${counts}>`,
    `  <testsuite name="${escapeMarkup(service)}" timestamp="${startedAt}" ${counts}>`,
    ...checks.map((result) => testCase(result, seed)),
    '  </testsuite>',
    '</testsuites>\n',
  ].join('\n')
}
