import { millisecondsOf } from './units.js'
export type Refusal = 'http' | 'tool-error'
export type Kind = 'reading' | 'acting'
/** What is counted as requests arrive, so that the kit can pace itself by it. */
export type RateCounts = 'requests' | 'messages' | 'calls' | 'key-exchanges'
/** What is held or spent, however seldom requests come. */
export const CAP_COUNTS = ['running', 'credits', 'keys'] as const
export type Counts = RateCounts | (typeof CAP_COUNTS)[number]
export type Period = 'minute' | 'hour' | 'day' | 'month'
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
  burst?: number | Record<string, number>
  enforce?: boolean
  upgradeUrl?: string
  retryAfter?: string
}

export interface NamedLimit extends DeclaredLimit {
  name: string
}

export interface Cap extends NamedLimit {
  counts: (typeof CAP_COUNTS)[number]
}

export interface Limit extends NamedLimit {
  counts: RateCounts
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
  /** It counts over a window or a period, and not how many there are at once. */
  hasSpan: boolean
  /** As a spec would have it, for a limit that an overlay adds. */
  usualRefusal: Refusal
}

const PLAIN: Counting = {
  isTraffic: false,
  isPerRequest: false,
  selectsTools: false,
  isOfNewKeys: false,
  hasSpan: true,
  usualRefusal: 'http',
}
const OF_TOOLS: Counting = { ...PLAIN, selectsTools: true, usualRefusal: 'tool-error' }

export const COUNTINGS: Record<Counts, Counting> = {
  requests: { ...PLAIN, isTraffic: true, isPerRequest: true },
  messages: { ...PLAIN, isTraffic: true },
  calls: OF_TOOLS,
  'key-exchanges': { ...PLAIN, isOfNewKeys: true },
  running: { ...OF_TOOLS, hasSpan: false },
  credits: OF_TOOLS,
  keys: { ...PLAIN, hasSpan: false },
}

interface Calendar {
  longest: string
  /** When the period begins that is this many after the one of `now`. */
  start(now: Date, ahead: number): number
}

function evenCalendar(length: string): Calendar {
  const lengthMs = millisecondsOf(length)
  return { longest: length, start: (now, ahead) => (Math.floor(now.getTime() / lengthMs) + ahead) * lengthMs }
}

export const PERIODS: Record<Period, Calendar> = {
  minute: evenCalendar('1m'),
  hour: evenCalendar('1h'),
  day: evenCalendar('1d'),
  month: { longest: '31d', start: (now, ahead) => Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + ahead) },
}

export const LONGEST_WAIT = millisecondsOf('5m')

export function isCap(limit: NamedLimit): limit is Cap {
  return CAP_COUNTS.some((counts) => counts === limit.counts)
}

/** The length of its window or period, at the longest. NaN if it has neither. */
export function spanOf({ period, window = '' }: DeclaredLimit): number {
  return millisecondsOf(period ? PERIODS[period].longest : window)
}

export function limitOf(name: string, limit: DeclaredLimit & { counts: RateCounts }): Limit {
  const windowMs = spanOf(limit)
  const plans = [undefined, ...plansNamedBy(limit)].filter((plan) => isMetered(limit, plan))
  const longestFill = plans.length > 0 ? Math.max(...plans.map((plan) => fillTimeFor(limit, plan))) : windowMs
  return { ...limit, name, windowMs, isQuota: longestFill > LONGEST_WAIT }
}

/** Empty for a limit that is the same on every plan. */
export function plansNamedBy({ max, burst = 0 }: DeclaredLimit): string[] {
  return [...new Set([...Object.keys(max), ...Object.keys(burst)])]
}

export function dependsOnPlan({ max, burst }: DeclaredLimit): boolean {
  return typeof max === 'object' || typeof burst === 'object'
}

/** Infinity where the plan is not limited. While the plan is unknown, the smallest that any plan has. */
export function maxFor({ max }: DeclaredLimit, plan: string | undefined): number {
  if (typeof max === 'number') return max
  const values = plan === undefined ? Object.values(max).filter(Boolean) : [max[plan]]
  return Math.min(...values.filter((value) => typeof value === 'number'))
}

/** The plan has access, and a number. */
export function isMetered(limit: DeclaredLimit, plan: string | undefined): boolean {
  const max = maxFor(limit, plan)
  return max > 0 && max < Infinity
}

/** The most that passes at once: a bucket's burst, and otherwise its max. While the plan is unknown, the smallest. */
export function capacityFor(limit: DeclaredLimit, plan: string | undefined): number {
  const [max, { burst }] = [maxFor(limit, plan), limit]
  if (burst === undefined || !isMetered(limit, plan)) return max
  if (typeof burst === 'number') return burst
  return plan === undefined ? Math.min(max, ...Object.values(burst)) : (burst[plan] ?? max)
}

/** How long a budget that is used up takes to be whole again. Only a burst makes that differ from the window. */
export function fillTimeFor(limit: DeclaredLimit, plan: string | undefined): number {
  return spanOf(limit) * (isMetered(limit, plan) ? capacityFor(limit, plan) / maxFor(limit, plan) : 1)
}

/** It turns at set moments, and is then whole at once. */
export function isFixed({ period, algorithm }: DeclaredLimit): boolean {
  return period !== undefined || algorithm === 'fixed'
}

export function countsTraffic({ counts }: DeclaredLimit): boolean {
  return COUNTINGS[counts].isTraffic
}

export function countsRequests({ counts }: DeclaredLimit): boolean {
  return COUNTINGS[counts].isPerRequest
}

export function countsNewKeys({ counts }: DeclaredLimit): boolean {
  return COUNTINGS[counts].isOfNewKeys
}

export function selects(limit: DeclaredLimit, tool: { name: string; kind: Kind }): boolean {
  if (!COUNTINGS[limit.counts].selectsTools || limit.except?.includes(tool.name)) return false
  return (limit.tools?.includes(tool.name) ?? true) && (limit.kind ?? tool.kind) === tool.kind
}

export function sinceReset(period: Period, now: Date): number {
  return now.getTime() - PERIODS[period].start(now, 0)
}

export function untilReset(period: Period, now: Date): number {
  return PERIODS[period].start(now, 1) - now.getTime()
}
