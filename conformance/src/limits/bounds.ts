import type { Limit } from '../config/contract.js'

/** The most that a server which keeps the limit can admit in this many milliseconds, starting from idle. */
export function mostAdmitted({ algorithm, period, windowMs }: Limit, max: number, elapsed: number): number {
  const windows = Math.floor(elapsed / windowMs) + 1
  if (period || algorithm === 'sliding') return max * windows
  if (algorithm === 'bucket') return max + Math.ceil((max * elapsed) / windowMs)
  return max * (windows + 1)
}

/** How many more may pass in this many milliseconds after a refusal, short of a new window. */
export function refillWithin({ algorithm, period, windowMs }: Limit, max: number, elapsed: number): number {
  const refills = !period && (algorithm === undefined || algorithm === 'bucket')
  return refills ? Math.ceil((max * elapsed) / windowMs) : 0
}

export function untilReset(period: 'day' | 'month', now = new Date()): number {
  const [year, month, day] = [now.getUTCFullYear(), now.getUTCMonth(), now.getUTCDate()]
  return (period === 'day' ? Date.UTC(year, month, day + 1) : Date.UTC(year, month + 1)) - now.getTime()
}
