import { hashArray, plainArray, textArray } from './arrays.js'
import type { Database } from './database.js'
import { release } from './functions.js'
import { type Proof, toMicroseconds } from './identify.js'
import { hasHistory, Manifest } from './manifest.js'
import { type Gauge, rawGauge } from './readings.js'
import { SEAT_LEASE_MS } from './seat-keeper.js'
import { SharedTrip } from './shared-trip.js'
import { type Claim, type News, type Verdict, verdictsOf } from './verdicts.js'

/** One refusal tends to follow another, and a try at granting everything is wasted on a trip that has one. */
const CAREFUL_TRIPS = 8

function extrasOf({ demands, charges }: Manifest): string {
  return JSON.stringify({
    withHistory: demands.filter(({ bucket }) => hasHistory(bucket)).length,
    rates: plainArray(demands.map(({ bucket }) => bucket.flow?.rate ?? 'null')),
    bursts: plainArray(demands.map(({ bucket }) => bucket.flow?.burst ?? 'null')),
    soft: plainArray(charges.flatMap(({ isSoft }, index) => (isSoft ? index + 1 : []))),
    holders: plainArray(charges.map(({ holder }) => holder ?? 'null')),
    lease: toMicroseconds(SEAT_LEASE_MS),
  })
}

function distinctGauges(claims: Claim[]): Gauge[] | null {
  if (!claims.some(({ gauges, wantsMoment }) => gauges?.length || wantsMoment)) return null
  const byId = new Map<string, Gauge>()
  for (const { gauges } of claims) if (gauges) for (const gauge of gauges) byId.set(gauge.bucket.id, gauge)
  return [...byId.values()]
}

interface Trip {
  proofs: Proof[]
  manifest: Manifest
  /** Where these are given, even as none, the database always answers, and tells the moment. */
  gauges: Gauge[] | null
  isHopeful: boolean
}

function send({ gate }: Database, { proofs, manifest, gauges, isHopeful }: Trip, rememberMs: number | null) {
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
      ${plainArray(charges.map((charge) => charge.take))},
      ${manifest.hasExtras ? extrasOf(manifest) : null},
      ${gauges && JSON.stringify(gauges.map(rawGauge))}
    ) as news`
}

/** Notes what the database has confirmed, so that it need not do so again. */
function renew(proofs: Proof[], { epoch, stale, refreshed, knownUntil }: News): void {
  for (const [index, proof] of proofs.entries()) {
    if (epoch !== null && !stale?.includes(index + 1)) proof.epoch = epoch
    if (refreshed?.includes(index + 1)) proof.knownUntil = knownUntil
  }
}

/** `rememberMs` is that of the service's key-exchange limit, if it has one. */
export function createAdmitter(database: Database, rememberMs: number | null): SharedTrip<Claim, Verdict> {
  let tripsSinceRefusal = CAREFUL_TRIPS
  return new SharedTrip(async (claims) => {
    const proofs = claims.map((claim) => claim.proof)
    const manifest = new Manifest(claims.map((claim) => claim.groups))
    const isHopeful = tripsSinceRefusal >= CAREFUL_TRIPS
    const gauges = distinctGauges(claims)
    const [{ news }] = await database.guard(send(database, { proofs, manifest, gauges, isHopeful }, rememberMs))
    tripsSinceRefusal = news?.refused ? 0 : tripsSinceRefusal + 1
    if (!news) return claims.map(() => ({ stale: false, refused: [] }))
    renew(proofs, news)
    return verdictsOf(claims, manifest, gauges ?? [], news)
  }, database.timeoutMs)
}
