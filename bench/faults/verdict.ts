import { groupBy, type Judge, type Observation } from './evidence.js'
import { MONEY_JUDGES } from './money-judges.js'
import { SERVICE_JUDGES } from './service-judges.js'

export const JUDGES = { ...SERVICE_JUDGES, ...MONEY_JUDGES }

export interface Violation {
  invariant: string
  detail: string
}

/** What a step has seen. */
export interface Finding {
  summary: string
  violations: Violation[]
}

export const EXERCISED = 'the run tests what it claims to'

export function unless(holds: boolean, invariant: string, detail: string): Violation[] {
  return holds ? [] : [{ invariant, detail }]
}

export const cutShort = ({ message }: Error): Violation[] => [
  { invariant: 'the step runs to its end', detail: message },
]

export function countOutcomes(calls: { outcome: string }[]): string {
  return [...groupBy(calls, ({ outcome }) => outcome)].map(([outcome, all]) => `${all.length} ${outcome}`).join(', ')
}

export function judge<Seen>(evidence: Seen, judges: Record<string, Judge<Seen>>): Violation[] {
  return Object.entries(judges).flatMap(([invariant, find]) => find(evidence).map((detail) => ({ invariant, detail })))
}

/** A load that reached no limit, or a fault that hit no call, would pass while proving nothing. */
export function unexercised(observations: Pick<Observation, 'outcome'>[], outcomes: string[]): Violation[] {
  return outcomes
    .filter((wanted) => !observations.some(({ outcome }) => outcome === wanted))
    .map((wanted) => ({ invariant: EXERCISED, detail: `no call ended as ${wanted}` }))
}
