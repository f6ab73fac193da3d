import { hashArray, plainArray } from './arrays.js'
import type { Database } from './database.js'
import { release } from './functions.js'
import { type Proof, toMicroseconds } from './identify.js'
import { type Bucket, type Charge, Manifest } from './manifest.js'
import { SharedTrip } from './shared-trip.js'

export type { Bucket, Charge }

/** One request's demands. Each group is charged whole or not at all; if the first is refused, none is charged. */
export interface Claim {
  proof: Proof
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

/** What the SQL function returns. Positions count from 1, and moments are microseconds. */
interface Outcome {
  moment: string
  epoch: string | null
  stale: number[] | null
  refreshed: number[] | null
  known_until: string | null
  refused: number[] | null
  free_at: string[] | null
}

/** One refusal tends to follow another, and a try at granting everything is wasted on a trip that has one. */
const CAREFUL_TRIPS = 8

function send({ gate }: Database, proofs: Proof[], manifest: Manifest, rememberMs: number | null, isHopeful: boolean) {
  const { demands, charges } = manifest
  const remembered = rememberMs === null ? [] : proofs
  const addresses = remembered.map((proof) => proof.address)
  return gate<[Outcome]>`
    select * from ${release(gate)}.admit(
      ${plainArray(proofs.map((proof) => proof.epoch))}::bigint[],
      ${Math.min(...proofs.map((proof) => proof.expiry))},
      ${hashArray(proofs.map((proof) => proof.tokenHash))},
      ${plainArray(proofs.map((proof) => proof.fingerprint))},
      ${addresses}::text[],
      ${plainArray(remembered.map((proof) => proof.knownUntil))}::bigint[],
      ${toMicroseconds(rememberMs)},
      ${[...manifest.owners, ...new Set(addresses)]}::text[],
      ${demands.map(({ bucket }) => bucket.id)}::text[],
      ${plainArray(demands.map(({ bucket }) => toMicroseconds(bucket.windowMs) ?? 'null'))}::bigint[],
      ${plainArray(demands.map(({ bucket }) => bucket.period ?? 'null'))}::text[],
      ${plainArray(manifest.lengthEnds)}::integer[],
      ${plainArray(demands.map((demand) => demand.take))}::bigint[],
      ${isHopeful && manifest.canAllFit ? plainArray(demands.map((demand) => demand.room)) : null}::bigint[],
      ${plainArray(manifest.groupClaims)},
      ${plainArray(manifest.groupEnds)},
      ${plainArray(manifest.chargeDemands.map((demand) => demand.position))},
      ${plainArray(charges.map((charge) => charge.max))},
      ${plainArray(charges.map((charge) => charge.need))},
      ${plainArray(charges.map((charge) => charge.take))}
    )`
}

/** Notes what the database has confirmed, so that it need not do so again. */
function renew(proofs: Proof[], { epoch, stale, refreshed, known_until }: Outcome): void {
  if (epoch === null && refreshed === null) return
  for (const [index, proof] of proofs.entries()) {
    if (epoch !== null && !stale?.includes(index + 1)) proof.epoch = Number(epoch)
    if (refreshed?.includes(index + 1)) proof.knownUntil = Number(known_until)
  }
}

function verdictsOf(claims: Claim[], manifest: Manifest, { moment, stale, refused, free_at }: Outcome): Verdict[] {
  const verdicts: Verdict[] = claims.map((_, index) => ({ stale: stale?.includes(index + 1) ?? false, refused: [] }))
  for (const [index, position] of (refused ?? []).entries()) {
    const freeAt = Number(free_at?.[index])
    verdicts[(manifest.chargeClaims[position - 1] as number) - 1]?.refused.push({
      charge: manifest.charges[position - 1] as Charge,
      waitMs: (freeAt - Number(moment)) / 1000,
      freeAt: new Date(freeAt / 1000),
    })
  }
  return verdicts
}

/** `rememberMs` is that of the service's key-exchange limit, if it has one. */
export function createAdmitter(database: Database, rememberMs: number | null): SharedTrip<Claim, Verdict> {
  let tripsSinceRefusal = CAREFUL_TRIPS
  return new SharedTrip(async (claims) => {
    const proofs = claims.map((claim) => claim.proof)
    const manifest = new Manifest(claims.map((claim) => claim.groups))
    const isHopeful = tripsSinceRefusal >= CAREFUL_TRIPS
    const [outcome] = await database.guard(send(database, proofs, manifest, rememberMs, isHopeful))
    tripsSinceRefusal = outcome.refused ? 0 : tripsSinceRefusal + 1
    renew(proofs, outcome)
    return verdictsOf(claims, manifest, outcome)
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
