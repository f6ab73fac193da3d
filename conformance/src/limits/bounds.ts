import type { Algorithm, Limit } from '../config/limit.js'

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

function boundOf({ period, algorithm }: Limit): Bound {
  return BOUNDS[period ? 'period' : (algorithm ?? 'undeclared')]
}

/** The most that a server which keeps the limit can admit in this many milliseconds, starting from idle. */
export function mostAdmitted(limit: Limit, max: number, elapsed: number): number {
  const windows = Math.floor(elapsed / limit.windowMs) + 1
  return boundOf(limit).most({ max, windows, refill: refillWithin(limit, max, elapsed) })
}

/** How many more may pass in this many milliseconds after a refusal, short of a new window. */
export function refillWithin(limit: Limit, max: number, elapsed: number): number {
  return boundOf(limit).mayRefill ? Math.ceil((max * elapsed) / limit.windowMs) : 0
}
