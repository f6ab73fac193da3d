import type { ByPlan, Meter } from '../../definition/limits.js'
import type { LimitSpec } from '../spec.js'
import { inSeconds, milliseconds, spanInWords } from '../units.js'

/** The keys with which a spec or a contract says how a limit counts. */
export const METER_KEYS = ['window', 'algorithm', 'burst', 'period'] as const

type Written = Pick<LimitSpec, 'window' | 'algorithm' | 'period'>

/** Only a bucket keeps the `burst`. */
export function meterOf({ window, algorithm = 'sliding', period }: Written, burst: ByPlan = {}): Meter {
  if (window === undefined) return period ? { kind: 'calendar', period } : { kind: 'level' }
  const windowMs = milliseconds(window)
  return algorithm === 'bucket' ? { kind: algorithm, windowMs, burst } : { kind: algorithm, windowMs }
}

/** `span` follows "per" in a sentence, and `contract` is how a contract writes it. */
export function describeMeter(meter: Meter): { span: string; contract: Written } {
  switch (meter.kind) {
    case 'sliding':
    case 'fixed':
    case 'bucket':
      return {
        span: spanInWords(meter.windowMs),
        contract: { window: inSeconds(meter.windowMs), algorithm: meter.kind },
      }
    case 'calendar':
      return { span: meter.period, contract: { period: meter.period } }
    case 'level':
      return { span: '', contract: {} }
  }
}
