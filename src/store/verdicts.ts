import type { Proof } from './identify.js'
import type { Charge, Manifest } from './manifest.js'
import { type Gauge, type RawReading, type Reading, readingOf } from './readings.js'

/** One request's demands. Each group is charged whole or not at all; if the first is refused, none is charged. */
export interface Claim {
  proof: Proof
  groups: Charge[][]
  /** To be read once its charges are taken. */
  gauges?: Gauge[] | undefined
  /** Some of its charges may be given back, which needs their moment. */
  wantsMoment?: boolean
}

export interface RefusedCharge {
  charge: Charge
  waitMs: number
  freeAt: Date
}

export interface Verdict {
  /** The token died or its identity changed. Nothing was charged. */
  stale: boolean
  refused: RefusedCharge[]
  /** Soft charges that found no room. */
  exceeded?: Charge[]
  /** One for each of the claim's gauges. */
  readings?: Reading[]
  /** Of the trip, in the database's microseconds. Sure to be there only if the claim wanted it. */
  moment?: number
}

/** What the SQL function has to tell, if anything. Positions count from 1, and times are in microseconds. */
export interface News {
  epoch: number | null
  stale: number[] | null
  refreshed: number[] | null
  knownUntil: number
  refused: number[] | null
  waits: (number | null)[]
  readings: RawReading[] | null
  moment: number
}

/** The groups whose charges were taken. */
export function grantedGroups<Group extends Charge[]>(groups: Group[], { stale, refused }: Verdict): Group[] {
  const isGranted = (group: Charge[]): boolean => !refused.some(({ charge }) => group.includes(charge))
  return stale || !isGranted(groups[0] ?? []) ? [] : groups.filter(isGranted)
}

/** The store reads after the whole trip. Each claim gets the use as it was after its own turn. */
function shareReadings(claims: Claim[], verdicts: Verdict[], readings: Map<string, Reading>): void {
  const takenLater = new Map<string, number>()
  for (let index = claims.length - 1; index >= 0; index--) {
    const [{ gauges = [], groups }, verdict] = [claims[index] as Claim, verdicts[index] as Verdict]
    verdict.readings = gauges.map(({ bucket: { id }, capacity }) => {
      const { used, freesInMs } = readings.get(id) as Reading
      // Seats are given up without the lock, so one may have come free since the refusal.
      if (verdict.refused.some(({ charge }) => charge.holder && charge.bucket.id === id))
        return { used: capacity, freesInMs }
      return { used: used - (takenLater.get(id) ?? 0), freesInMs }
    })
    const seated = new Set<string>()
    for (const { bucket, take, holder } of grantedGroups(groups, verdict).flat()) {
      if (take === 0 || seated.has(bucket.id)) continue
      if (holder) seated.add(bucket.id)
      takenLater.set(bucket.id, (takenLater.get(bucket.id) ?? 0) + take)
    }
  }
}

export function verdictsOf(claims: Claim[], manifest: Manifest, gauges: Gauge[], news: News): Verdict[] {
  const { stale, refused, waits, readings, moment } = news
  const verdicts: Verdict[] = claims.map((_, index) => ({
    stale: stale?.includes(index + 1) ?? false,
    refused: [],
    moment,
  }))
  for (const [index, position] of (refused ?? []).entries()) {
    const verdict = verdicts[(manifest.chargeClaims[position - 1] as number) - 1] as Verdict
    const charge = manifest.charges[position - 1] as Charge
    const wait = waits[index] ?? 0
    if (charge.isSoft) verdict.exceeded = [...(verdict.exceeded ?? []), charge]
    else verdict.refused.push({ charge, waitMs: wait / 1000, freeAt: new Date((moment + wait) / 1000) })
  }
  if (readings) {
    const byId = gauges.map(({ bucket }, index): [string, Reading] => [
      bucket.id,
      readingOf(readings[index] as RawReading),
    ])
    shareReadings(claims, verdicts, new Map(byId))
  }
  return verdicts
}
