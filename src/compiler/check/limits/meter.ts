import type { Path, Report } from '../../diagnostics.js'
import { own } from '../../json.js'
import { COUNTS } from '../../limits/counts.js'
import { METER_KEYS } from '../../limits/meters.js'
import type { LimitSpec } from '../../spec.js'

/** Checks that `window`, `algorithm`, `burst` and `period` together say one way to count. */
export function checkMeter(limit: LimitSpec, path: Path, report: Report): void {
  const { counts, window, algorithm, burst, period } = limit
  const conflict = (key: string, problem: string): void => report.add('conflict', [...path, key], problem)
  if (own(COUNTS, counts)?.meters.includes('level')) {
    for (const key of METER_KEYS.filter((one) => limit[one] !== undefined))
      conflict(key, `cannot be used with counts: ${counts}, which limits how many there are at once. Remove it.`)
    return
  }
  const isExplained = (key: string): boolean => report.isDiscarded([...path, key])
  if (window && period) conflict('period', 'is given beside window. Keep one of the two.')
  else if (period) {
    const fix = 'Remove it, or write a window in place of the period.'
    if (algorithm) conflict('algorithm', `is for a window, and a period follows the calendar. ${fix}`)
    if (burst !== undefined) conflict('burst', `is for a window with algorithm: bucket. ${fix}`)
  } else if (window) {
    if (burst !== undefined && algorithm !== 'bucket' && !isExplained('algorithm'))
      conflict('burst', 'needs algorithm: bucket. Write that, or remove the burst.')
  } else if (!['window', 'period', 'counts'].some(isExplained)) {
    const quota = algorithm || burst ? '' : ', or period: day for a quota'
    report.add('missing-key', path, `has no window. Add one, such as window: 60s${quota}.`)
  }
}
