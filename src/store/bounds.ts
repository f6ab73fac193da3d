import { toMicroseconds } from './identify.js'
import type { Bucket } from './manifest.js'

/** A limit on credits, as it holds for one call. */
export interface Cap {
  name: string
  bucket: Bucket
  max: number
  /** Counted, and never refused. */
  isSoft: boolean
}

export interface DailyBound {
  outcome: 'daily_limit'
  dailyLimit: number
  /** With what the key's running calls hold. */
  used: number
  held: number
  resetsAt: string
  now: string
}

export interface CapBound {
  outcome: 'spending_limit'
  name: string
  used: number
  held: number
  /** When use comes back, and what is left of it then. The last step is the end of what is charged now. */
  steps: [atMs: number, used: number][]
  nowMs: number
}

export interface BalanceBound {
  outcome: 'low_balance'
  available: number
  held: number
  /** Null without an allowance. */
  renewsAtMs: number | null
  renewedBalance: number
  nowMs: number
}

/** Something that leaves a call only `room` credits, as the SQL function `bounds_below` found it. */
export type Bound = (DailyBound | CapBound | BalanceBound) & { room: number }

export function capsAsJson(caps: readonly Cap[]): string | null {
  if (caps.length === 0) return null
  return JSON.stringify(
    caps.map(({ name, bucket: { id, windowMs, period }, max, isSoft }) => {
      return { id, name, span: toMicroseconds(windowMs), period, most: max, isSoft }
    }),
  )
}
