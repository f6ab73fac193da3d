import type { Evidence, Observation } from './evidence.js'
import { MONEY_JUDGES } from './money-judges.js'
import { SERVICE_JUDGES } from './service-judges.js'

export const JUDGES = { ...SERVICE_JUDGES, ...MONEY_JUDGES }

export interface Violation {
  invariant: string
  detail: string
}

export function judge(evidence: Evidence): Violation[] {
  return Object.entries(JUDGES).flatMap(([invariant, find]) => find(evidence).map((detail) => ({ invariant, detail })))
}

/** A load that reached no limit, or a fault that hit no call, would pass while proving nothing. */
export function unexercised(observations: Observation[], outcomes: string[]): Violation[] {
  return outcomes
    .filter((wanted) => !observations.some(({ outcome }) => outcome === wanted))
    .map((wanted) => ({ invariant: 'the run tests what it claims to', detail: `no call ended as ${wanted}` }))
}
