import type { Meter, MeterKind, Period } from '../../definition/limits.js'
import type { LimitSpec } from '../spec.js'
import { inSeconds, milliseconds, spanInWords } from '../units.js'

type Written = Pick<LimitSpec, 'window' | 'algorithm' | 'burst' | 'period'>

/** How a spec or a contract asks for each meter, in the order in which the page explains them. */
export const METERS: Record<MeterKind, { key: 'window' | 'period' | null; read(limit: Written): Meter | undefined }> = {
  sliding: {
    key: 'window',
    read: ({ window, algorithm = 'sliding' }) =>
      window && algorithm === 'sliding' ? { kind: algorithm, windowMs: milliseconds(window) } : undefined,
  },
  fixed: {
    key: 'window',
    read: ({ window, algorithm }) =>
      window && algorithm === 'fixed' ? { kind: algorithm, windowMs: milliseconds(window) } : undefined,
  },
  bucket: {
    key: 'window',
    read: ({ window, algorithm, burst = {} }) =>
      window && algorithm === 'bucket' ? { kind: algorithm, windowMs: milliseconds(window), burst } : undefined,
  },
  calendar: { key: 'period', read: ({ period }) => period && { kind: 'calendar', period } },
  level: { key: null, read: () => undefined },
}

export const METER_KEYS = [...new Set(Object.values(METERS).flatMap(({ key }) => key ?? []))]

/** A limit without mistakes has exactly one, unless it is a level. */
export const metersOf = (limit: Written): Meter[] => Object.values(METERS).flatMap(({ read }) => read(limit) ?? [])

interface MeterDescription {
  /** What follows "per" in a sentence and on the page. */
  span: string
  pageNote: string
  contract: Written
  diff: {
    span: string
    /** Whether its spans begin at set times, so that one which begins at any time can straddle two of them. */
    isAligned: boolean
  }
}

const PERIOD_NOTES: Record<Period, string> = {
  minute: 'A minute begins at second 0 of the clock.',
  hour: 'An hour begins at minute 0, UTC.',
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
    case 'fixed':
      return {
        span: spanInWords(meter.windowMs),
        pageNote: 'A fixed window begins at each multiple of its length in Unix time, with all of its room.',
        contract: { window: inSeconds(meter.windowMs), algorithm: 'fixed' },
        diff: { span: inSeconds(meter.windowMs), isAligned: true },
      }
    case 'bucket':
      return {
        span: spanInWords(meter.windowMs),
        pageNote: 'A limit with bursts admits that many at once, and room comes back evenly at its rate.',
        contract: { window: inSeconds(meter.windowMs), algorithm: 'bucket', burst: meter.burst },
        diff: { span: inSeconds(meter.windowMs), isAligned: false },
      }
    case 'level':
      return { span: 'moment', pageNote: '', contract: {}, diff: { span: 'moment', isAligned: false } }
    case 'calendar':
      return {
        span: meter.period,
        pageNote: PERIOD_NOTES[meter.period],
        contract: { period: meter.period },
        diff: { span: meter.period, isAligned: true },
      }
  }
}
