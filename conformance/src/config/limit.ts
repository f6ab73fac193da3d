import { millisecondsOf } from './units.js'
export type Refusal = 'http' | 'tool-error'
export type Kind = 'reading' | 'acting'
export type Counts = 'requests' | 'messages' | 'calls' | 'key-exchanges'
export type Period = 'day' | 'month'
export type Algorithm = 'sliding' | 'fixed' | 'bucket'

export interface DeclaredLimit {
  counts: Counts
  per: 'key' | 'user' | 'account' | 'ip'
  max: number | Record<string, number | 'unlimited' | null>
  window?: string
  period?: Period
  kind?: Kind
  tools?: string[]
  except?: string[]
  refusal?: Refusal
  remember?: string
  algorithm?: Algorithm
}

export interface Limit extends DeclaredLimit {
  name: string
  windowMs: number
  /** It outlasts a run, so the kit never waits for it. */
  isQuota: boolean
  /** No contract has it. The server's RateLimit-Policy header does, which promises less. */
  isAdvertised?: boolean
}

/** What the kit must know of a kind of limit. How much a request takes of it is in limits/pacer.ts. */
export interface Counting {
  /** Any request draws on it, and not only some calls or keys. */
  isTraffic: boolean
  /** A whole request counts once, so not even the checks of the protocol can spare it. */
  isPerRequest: boolean
  /** `kind`, `tools` and `except` say which calls count. */
  selectsTools: boolean
  /** It counts keys that the server has yet to accept, so it knows no account. */
  isOfNewKeys: boolean
  /** As a spec would have it, for a limit that an overlay adds. */
  usualRefusal: Refusal
}

export const COUNTINGS: Record<Counts, Counting> = {
  requests: { isTraffic: true, isPerRequest: true, selectsTools: false, isOfNewKeys: false, usualRefusal: 'http' },
  messages: { isTraffic: true, isPerRequest: false, selectsTools: false, isOfNewKeys: false, usualRefusal: 'http' },
  calls: { isTraffic: false, isPerRequest: false, selectsTools: true, isOfNewKeys: false, usualRefusal: 'tool-error' },
  'key-exchanges': {
    isTraffic: false,
    isPerRequest: false,
    selectsTools: false,
    isOfNewKeys: true,
    usualRefusal: 'http',
  },
}

interface Calendar {
  longest: string
  /** When the period begins that is this many after the one of `now`. */
  start(now: Date, ahead: number): number
}

export const PERIODS: Record<Period, Calendar> = {
  day: {
    longest: '1d',
    start: (now, ahead) => Date.UTC(now.getUTCFullYear(), now.getUTCMonth(), now.getUTCDate() + ahead),
  },
  month: { longest: '31d', start: (now, ahead) => Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + ahead) },
}

const LONGEST_WAIT = millisecondsOf('5m')

export function limitOf(name: string, limit: DeclaredLimit): Limit {
  const windowMs = millisecondsOf(limit.period ? PERIODS[limit.period].longest : (limit.window ?? ''))
  return { ...limit, name, windowMs, isQuota: windowMs > LONGEST_WAIT }
}

/** Infinity where the plan is not limited. While the plan is unknown, the smallest that any plan has. */
export function maxFor({ max }: Limit, plan: string | undefined): number {
  if (typeof max === 'number') return max
  const values = plan === undefined ? Object.values(max).filter(Boolean) : [max[plan]]
  return Math.min(...values.filter((value) => typeof value === 'number'))
}

export function countsTraffic({ counts }: Limit): boolean {
  return COUNTINGS[counts].isTraffic
}

export function countsRequests({ counts }: Limit): boolean {
  return COUNTINGS[counts].isPerRequest
}

export function countsNewKeys({ counts }: Limit): boolean {
  return COUNTINGS[counts].isOfNewKeys
}

export function selects(limit: Limit, tool: { name: string; kind: Kind }): boolean {
  if (!COUNTINGS[limit.counts].selectsTools || limit.except?.includes(tool.name)) return false
  return (limit.tools?.includes(tool.name) ?? true) && (limit.kind ?? tool.kind) === tool.kind
}

export function sinceReset(period: Period, now = new Date()): number {
  return now.getTime() - PERIODS[period].start(now, 0)
}

export function untilReset(period: Period, now = new Date()): number {
  return PERIODS[period].start(now, 1) - now.getTime()
}
