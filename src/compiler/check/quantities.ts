import type { Path, Report } from '../diagnostics.js'
import type { Duration, Size, Spec } from '../spec.js'
import { bytes, milliseconds, SECOND } from '../units.js'

/** Holds durations and sizes to what timers, headers and the database can carry. */
export function checkQuantities(spec: Spec, report: Report): void {
  const duration = (path: Path, value: Duration | undefined, least: Duration, most: Duration): void => {
    if (value === undefined) return
    const ms = milliseconds(value)
    if (ms < milliseconds(least) || ms > milliseconds(most)) {
      report.add('invalid-value', path, `must be from ${least} to ${most}, not ${value}.${windowHint(path, ms)}`)
    } else if (least === '1s' && ms % SECOND !== 0) {
      report.add('invalid-value', path, `must be a whole number of seconds, not ${value}.`)
    }
  }
  const size = (path: Path, value: Size | undefined, least: Size, most: Size): void => {
    if (value === undefined || (bytes(value) >= bytes(least) && bytes(value) <= bytes(most))) return
    report.add('invalid-value', path, `must be from ${least} to ${most}, not ${value}.`)
  }

  const { http, credits, files } = spec
  size(['http', 'maxBodyBytes'], http.maxBodyBytes, '256 B', '256 MiB')
  duration(['http', 'bodyTimeout'], http.bodyTimeout, '1ms', '1h')
  duration(['http', 'storeTimeout'], http.storeTimeout, '1ms', '1h')
  duration(['http', 'outageRetry'], http.outageRetry, '1s', '1h')
  duration(['auth', 'recheck'], spec.auth.recheck, '100ms', '24h')
  duration(['toolTimeout'], spec.toolTimeout, '1ms', '24h')
  duration(['credits', 'replay'], credits?.replay, '1ms', '365d')
  duration(['credits', 'holdGrace'], credits?.holdGrace, '0ms', '24h')
  size(['files', 'maxBytes'], files?.maxBytes, '1 B', '256 MiB')
  size(['files', 'quotaBytes'], files?.quotaBytes, files?.maxBytes ?? 1, '1048576 GiB')
  duration(['files', 'linkLifetime'], files?.linkLifetime, '1s', '365d')
  duration(['files', 'uploadLifetime'], files?.uploadLifetime, '1s', '365d')
  for (const [name, tool] of Object.entries(spec.tools))
    duration(['tools', name, 'timeout'], tool.timeout, '1ms', '24h')
  for (const [name, { maxReplyBytes, retryAfter }] of Object.entries(spec.upstreams)) {
    size(['upstreams', name, 'maxReplyBytes'], maxReplyBytes, '1 B', '256 MiB')
    duration(['upstreams', name, 'retryAfter'], retryAfter, '1s', '1h')
  }
  for (const [name, limit] of Object.entries(spec.limits)) {
    duration(['limits', name, 'window'], limit.window, '1s', '24h')
    duration(['limits', name, 'remember'], limit.remember, '1s', '30d')
    duration(['limits', name, 'retryAfter'], limit.retryAfter, '1s', '1h')
  }
}

function windowHint(path: Path, ms: number): string {
  if (path.at(-1) !== 'window') return ''
  return ms < SECOND ? ' Give the rate for a whole second.' : ' For a longer span, use period: month.'
}
