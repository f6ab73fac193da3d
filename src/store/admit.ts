import { hashArray, numberArray } from './arrays.js'
import type { Database } from './database.js'
import { release } from './functions.js'
import { toMicroseconds } from './identify.js'
import { SharedTrip } from './shared-trip.js'

/** What one limit counts for one key, user, account or address. */
export interface Bucket {
  id: string
  /** The account or address whose lock covers it. */
  owner: string
  windowMs: number | null
  period: 'day' | 'month' | null
}

export interface Charge {
  bucket: Bucket
  max: number
  /** The room that must be there, at most `max`, and how much of it is taken. */
  need: number
  take: number
}

/** One request's demands. Each group is charged whole or not at all; if the first is refused, none is charged. */
export interface Claim {
  tokenHash: string
  revision: number
  address: string
  groups: Charge[][]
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
}

interface VerdictRow {
  stale_claim: number | null
  refused_charge: number
  wait: string
  free_at: string
}

/** The claims as the parallel arrays that the SQL function takes, with its 1-based positions. */
class Manifest {
  readonly owners = new Set<string>()
  readonly buckets: Bucket[] = []
  readonly groupClaims: number[] = []
  readonly groupEnds: number[] = []
  readonly charges: Charge[] = []
  readonly chargeBuckets: number[] = []
  readonly chargeClaims: number[] = []
  private readonly bucketPositions = new Map<string, number>()

  add(claim: Claim, position: number): void {
    for (const group of claim.groups) {
      for (const charge of group) {
        this.charges.push(charge)
        this.chargeBuckets.push(this.positionOf(charge.bucket))
        this.chargeClaims.push(position)
      }
      this.groupClaims.push(position)
      this.groupEnds.push(this.charges.length)
    }
  }

  private positionOf(bucket: Bucket): number {
    let position = this.bucketPositions.get(bucket.id)
    if (position === undefined) {
      position = this.buckets.push(bucket)
      this.bucketPositions.set(bucket.id, position)
      this.owners.add(bucket.owner)
    }
    return position
  }
}

/** `rememberMs` is that of the service's key-exchange limit, if it has one. */
export function createAdmitter(database: Database, rememberMs: number | null): SharedTrip<Claim, Verdict> {
  return new SharedTrip(async (claims) => {
    const manifest = new Manifest()
    for (const [index, claim] of claims.entries()) manifest.add(claim, index + 1)
    const addresses = rememberMs === null ? [] : claims.map((claim) => claim.address)
    const { buckets, charges } = manifest

    const rows = await database.guard(database.gate<VerdictRow[]>`
      select * from ${release(database.gate)}.admit(
        ${hashArray(claims.map((claim) => claim.tokenHash))}::text::bytea[],
        ${numberArray(claims.map((claim) => claim.revision))}::integer[],
        ${addresses}::text[],
        ${toMicroseconds(rememberMs)},
        ${[...manifest.owners, ...addresses]}::text[],
        ${buckets.map((bucket) => bucket.id)}::text[],
        ${numberArray(buckets.map((bucket) => toMicroseconds(bucket.windowMs) ?? 'null'))}::bigint[],
        ${buckets.map((bucket) => bucket.period)}::text[],
        ${numberArray(manifest.groupClaims)}::integer[],
        ${numberArray(manifest.groupEnds)}::integer[],
        ${numberArray(manifest.chargeBuckets)}::integer[],
        ${numberArray(charges.map((charge) => charge.max))}::bigint[],
        ${numberArray(charges.map((charge) => charge.need))}::integer[],
        ${numberArray(charges.map((charge) => charge.take))}::integer[]
      )`)

    const verdicts: Verdict[] = claims.map(() => ({ stale: false, refused: [] }))
    for (const row of rows) {
      const position = row.stale_claim ?? (manifest.chargeClaims[row.refused_charge - 1] as number)
      const verdict = verdicts[position - 1] as Verdict
      if (row.stale_claim !== null) verdict.stale = true
      else {
        verdict.refused.push({
          charge: charges[row.refused_charge - 1] as Charge,
          waitMs: Number(row.wait) / 1000,
          freeAt: new Date(Number(row.free_at) / 1000),
        })
      }
    }
    return verdicts
  }, database.timeoutMs)
}

/** The use of each of these quotas in its present period, by id. One with none may be left out. */
export async function readQuotas({ sql, guard }: Database, buckets: Bucket[]): Promise<Map<string, number>> {
  const rows = await guard(sql`
    select id, ${release(sql)}.used_after(moments, totals, ${release(sql)}.forgotten_at(null, asked.period, lintel.clock())) as used
    from unnest(${buckets.map(({ id }) => id)}::text[], ${buckets.map(({ period }) => period)}::text[]) asked (id, period)
    join lintel.uses using (id)`)
  return new Map(rows.map(({ id, used }) => [id, Number(used)]))
}
