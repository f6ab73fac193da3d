import type { Algorithm, Limit } from '../config/limit.js'
import type { Budget } from './budget.js'

type Size = Pick<Budget, 'limit' | 'max' | 'windowMs'>

/** A server that keeps time in whole milliseconds may see this much more of it pass than the kit does. */
const CLOCK_GRAIN = 2

interface Bound {
  /** `windows` is how many a burst has begun, and `refill` what would drip back during it. */
  most(burst: { max: number; windows: number; refill: number }): number
  mayRefill: boolean
}

/** A window that declares no algorithm may have any. */
const BOUNDS: Record<Algorithm | 'undeclared' | 'period', Bound> = {
  period: { most: ({ max, windows }) => max * windows, mayRefill: false },
  sliding: { most: ({ max, windows }) => max * windows, mayRefill: false },
  fixed: { most: ({ max, windows }) => max * (windows + 1), mayRefill: false },
  bucket: { most: ({ max, refill }) => max + refill, mayRefill: true },
  undeclared: { most: ({ max, windows }) => max * (windows + 1), mayRefill: true },
}

function boundOf({ period, algorithm }: Limit, mayReset = false): Bound {
  if (period) return BOUNDS[mayReset ? 'fixed' : 'period']
  return BOUNDS[algorithm ?? 'undeclared']
}

/**
 * The most that a server which keeps the limit can admit in this many milliseconds, starting from idle. A minute may
 * always turn meanwhile, and a longer period only where the caller says so.
 */
export function mostAdmitted(size: Size, elapsed: number, mayReset = false): number {
  const { limit, max, windowMs } = size
  const windows = Math.floor(elapsed / windowMs) + 1
  // A stated burst is all that the bucket holds, so no part of a call is left over for the refill to complete.
  const refill = limit.burst === undefined ? refillWithin(size, elapsed) : wholeRefillWithin(size, elapsed)
  return boundOf(limit, mayReset || !limit.isQuota).most({ max, windows, refill })
}

/** The whole calls that drip into a bucket in this many milliseconds. */
function wholeRefillWithin({ max, windowMs }: Size, elapsed: number): number {
  return Math.floor((max * (elapsed + CLOCK_GRAIN)) / windowMs)
}

/** How many more may pass in this many milliseconds after a refusal, short of a new window. */
export function refillWithin({ limit, max, windowMs }: Size, elapsed: number): number {
  return boundOf(limit).mayRefill ? Math.ceil((max * elapsed) / windowMs) : 0
}
