import type { Meter, MeterKind, Period } from '../../definition/limits.js'
import type { LimitSpec } from '../spec.js'
import { inSeconds, milliseconds, spanInWords } from '../units.js'

type Written = Pick<LimitSpec, 'window' | 'period'>

/** How a spec or a contract asks for each meter, in the order in which the page explains them. */
export const METERS: Record<MeterKind, { key: keyof Written; read(limit: Written): Meter | undefined }> = {
  sliding: {
    key: 'window',
    read: ({ window }) => (window ? { kind: 'sliding', windowMs: milliseconds(window) } : undefined),
  },
  calendar: { key: 'period', read: ({ period }) => period && { kind: 'calendar', period } },
}

export const METER_KEYS = Object.values(METERS).map(({ key }) => key)

/** A limit without mistakes has exactly one. */
export const metersOf = (limit: Written): Meter[] => Object.values(METERS).flatMap(({ read }) => read(limit) ?? [])

interface MeterDescription {
  /** What follows "per" in a sentence and on the page. */
  span: string
  pageNote: string
  contract: Written & { algorithm?: string }
  diff: {
    span: string
    /** Whether its spans begin at set times, so that one which begins at any time can straddle two of them. */
    isAligned: boolean
  }
}

const PERIOD_NOTES: Record<Period, string> = {
  day: 'A day begins at 00:00 UTC.',
  month: 'A month begins at 00:00 UTC on its first day.',
}

export function describeMeter(meter: Meter): MeterDescription {
  switch (meter.kind) {
    case 'sliding':
      return {
        span: spanInWords(meter.windowMs),
        pageNote:
          'A window slides: no span of that length holds more than the limit, and room comes back as earlier use ages out.',
        contract: { window: inSeconds(meter.windowMs), algorithm: 'sliding' },
        diff: { span: inSeconds(meter.windowMs), isAligned: false },
      }
    case 'calendar':
      return {
        span: meter.period,
        pageNote: PERIOD_NOTES[meter.period],
        contract: { period: meter.period },
        diff: { span: meter.period, isAligned: true },
      }
  }
}
