import type { Algorithm, Limit } from '../config/limit.js'
import type { Budget } from './budget.js'

type Size = Pick<Budget, 'limit' | 'max' | 'windowMs'>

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
  return boundOf(limit, mayReset || !limit.isQuota).most({ max, windows, refill: refillWithin(size, elapsed) })
}

/** How many more may pass in this many milliseconds after a refusal, short of a new window. */
export function refillWithin({ limit, max, windowMs }: Size, elapsed: number): number {
  return boundOf(limit).mayRefill ? Math.ceil((max * elapsed) / windowMs) : 0
}
