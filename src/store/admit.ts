import { hashArray, plainArray, textArray } from './arrays.js'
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

/** What the SQL function has to tell, if anything. Positions count from 1, and times are in microseconds. */
interface News {
  epoch: number | null
  stale: number[] | null
  refreshed: number[] | null
  knownUntil: number
  refused: number[] | null
  waits: number[]
  moment: number
}

/** One refusal tends to follow another, and a try at granting everything is wasted on a trip that has one. */
const CAREFUL_TRIPS = 8

function send({ gate }: Database, proofs: Proof[], manifest: Manifest, rememberMs: number | null, isHopeful: boolean) {
  const { lengths, demands, charges } = manifest
  const epochs = proofs.map((proof) => proof.epoch)
  const remembered = rememberMs === null ? [] : proofs
  const addresses = remembered.map((proof) => proof.address)
  return gate<[{ news: News | null }]>`
    select ${release(gate)}.admit(
      ${epochs.every((epoch) => epoch === epochs[0]) ? (epochs[0] as number) : null},
      ${Math.min(...proofs.map((proof) => proof.expiry))},
      ${plainArray(epochs)},
      ${hashArray(proofs.map((proof) => proof.tokenHash))},
      ${plainArray(proofs.map((proof) => proof.fingerprint))},
      ${toMicroseconds(rememberMs)},
      ${plainArray(remembered.map((proof) => proof.knownUntil))}::bigint[],
      ${textArray(addresses)}::text[],
      ${textArray([...manifest.owners, ...new Set(addresses)])}::text[],
      ${plainArray(lengths.map(({ size }) => size))}::integer[],
      ${plainArray(lengths.map(({ bucket }) => toMicroseconds(bucket.windowMs) ?? 'null'))}::bigint[],
      ${plainArray(lengths.map(({ bucket }) => bucket.period ?? 'null'))}::text[],
      ${textArray(demands.map(({ bucket }) => bucket.id))}::text[],
      ${plainArray(demands.map((demand) => demand.take))}::bigint[],
      ${isHopeful && manifest.canAllFit ? plainArray(demands.map((demand) => demand.room)) : null}::bigint[],
      ${plainArray(manifest.groupClaims)},
      ${plainArray(manifest.groupEnds)},
      ${plainArray(manifest.chargeDemands.map((demand) => demand.position))},
      ${plainArray(charges.map((charge) => charge.max))},
      ${plainArray(charges.map((charge) => charge.need))},
      ${plainArray(charges.map((charge) => charge.take))}
    ) as news`
}

/** Notes what the database has confirmed, so that it need not do so again. */
function renew(proofs: Proof[], { epoch, stale, refreshed, knownUntil }: News): void {
  for (const [index, proof] of proofs.entries()) {
    if (epoch !== null && !stale?.includes(index + 1)) proof.epoch = epoch
    if (refreshed?.includes(index + 1)) proof.knownUntil = knownUntil
  }
}

function verdictsOf(claims: Claim[], manifest: Manifest, { stale, refused, waits, moment }: News): Verdict[] {
  const verdicts: Verdict[] = claims.map((_, index) => ({ stale: stale?.includes(index + 1) ?? false, refused: [] }))
  for (const [index, position] of (refused ?? []).entries()) {
    const wait = waits[index] as number
    verdicts[(manifest.chargeClaims[position - 1] as number) - 1]?.refused.push({
      charge: manifest.charges[position - 1] as Charge,
      waitMs: wait / 1000,
      freeAt: new Date((moment + wait) / 1000),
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
    const [{ news }] = await database.guard(send(database, proofs, manifest, rememberMs, isHopeful))
    tripsSinceRefusal = news?.refused ? 0 : tripsSinceRefusal + 1
    if (!news) return claims.map(() => ({ stale: false, refused: [] }))
    renew(proofs, news)
    return verdictsOf(claims, manifest, news)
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
