// The fields of draft-ietf-httpapi-ratelimit-headers. A limit's name needs no escaping in a structured string.
import { type Meter, reachMs, type Terms } from '../../definition/limits.js'
import type { Gauge, Reading } from '../../store/readings.js'
import { wholeSeconds } from '../refusal.js'
import type { Budget } from './budgets.js'

export interface LimitGauge extends Gauge {
  budget: Budget
  terms: Terms
}

export const RATE_LIMIT_HEADERS = ['RateLimit', 'RateLimit-Policy']

function windowOf(meter: Meter): number {
  if (meter.kind !== 'calendar' || meter.period !== 'month') return wholeSeconds(reachMs(meter))
  const now = new Date()
  const startOfMonth = (ahead: number): number => Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + ahead)
  return wholeSeconds(startOfMonth(1) - startOfMonth(0))
}

function policyOf({ budget: { limit }, terms }: LimitGauge): string {
  const span = limit.meter.kind === 'level' ? 'qu="concurrent-requests"' : `w=${windowOf(limit.meter)}`
  const burst = terms.capacity === terms.max ? '' : `;lintel-burst=${terms.capacity}`
  return `"${limit.name}";q=${terms.max};${span}${burst}`
}

function stateOf({ budget: { limit }, capacity }: LimitGauge, { used, freesInMs }: Reading): string {
  const state = `"${limit.name}";r=${Math.max(0, capacity - used)}`
  if (limit.meter.kind === 'level' || capacity === 0) return state
  return `${state};t=${freesInMs === null ? windowOf(limit.meter) : wholeSeconds(freesInMs)}`
}

export function rateLimitHeaders(gauges: LimitGauge[], readings: Reading[]): Record<string, string> {
  return {
    ratelimit: gauges.map((gauge, index) => stateOf(gauge, readings[index] as Reading)).join(', '),
    'ratelimit-policy': gauges.map(policyOf).join(', '),
  }
}
