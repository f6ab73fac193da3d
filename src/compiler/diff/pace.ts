// Whether one number under one meter keeps every sequence of uses within another.
import { LONGEST_PERIOD_MS, type Meter, reachMs, type Terms } from '../../definition/limits.js'

export interface Pace extends Pick<Terms, 'max' | 'capacity'> {
  meter: Meter
}

const DAY_MS = LONGEST_PERIOD_MS.day

interface Spans {
  shortestMs: number
  longestMs: number
  /** Each span begins at a multiple of this. With 0, one begins at any moment. */
  gridMs: number
}

function spansOf(meter: Meter): Spans {
  const longestMs = reachMs(meter)
  switch (meter.kind) {
    case 'sliding':
    case 'bucket':
    case 'level':
      return { shortestMs: longestMs, longestMs, gridMs: 0 }
    case 'fixed':
      return { shortestMs: longestMs, longestMs, gridMs: longestMs }
    case 'calendar':
      return meter.period === 'month'
        ? { shortestMs: 28 * DAY_MS, longestMs, gridMs: DAY_MS }
        : { shortestMs: longestMs, longestMs, gridMs: longestMs }
  }
}

const commonDivisor = (a: number, b: number): number => (b === 0 ? a : commonDivisor(b, a % b))

/** The most uses that a pace admits in one span of another meter. */
function mostInSpan({ meter, max, capacity }: Pace, other: Meter): number {
  if (meter.kind === 'calendar' && other.kind === 'calendar' && meter.period === other.period) return max
  const [own, span] = [spansOf(meter), spansOf(other)]
  // The token that comes just as the span ends is outside it.
  if (meter.kind === 'bucket') return capacity + Math.ceil((max * span.longestMs) / own.shortestMs) - 1
  if (own.gridMs === 0) return max * Math.ceil(span.longestMs / own.shortestMs)
  // At worst the span begins in the last moments of one of ours, as late as the two grids allow.
  const overlapMs = span.gridMs === 0 ? 0 : commonDivisor(own.gridMs, span.gridMs)
  return max * (1 + Math.ceil((span.longestMs - overlapMs) / own.shortestMs))
}

/** `weight` is how many of the newer's uses one of the older's can be. Both have a `max` of at least 1. */
export function keepsWithin(older: Pace, newer: Pace, weight = 1): boolean {
  const kinds = [older.meter.kind, newer.meter.kind]
  if (kinds.includes('level')) return kinds[0] === kinds[1] && older.max * weight <= newer.max
  if (newer.meter.kind !== 'bucket') return mostInSpan(older, newer.meter) * weight <= newer.max

  const { shortestMs, gridMs } = spansOf(older.meter)
  // Spans that begin at set times admit twice their number around the moment between two of them.
  const atOnce = older.capacity * (gridMs === 0 ? 1 : 2)
  const isNoFaster = older.max * weight * newer.meter.windowMs <= newer.max * shortestMs
  return isNoFaster && atOnce * weight <= newer.capacity
}
