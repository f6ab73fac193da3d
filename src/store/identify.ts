import type { OwnLimits } from '../definition/limits.js'
import { hashArray } from './arrays.js'
import type { Database } from './database.js'
import { type CallerIds, type Denial, UNKNOWN_TOKEN } from './denials.js'
import { release } from './functions.js'
import { SharedTrip } from './shared-trip.js'

/** What the database last confirmed of a token. Only the admitter reads it, and keeps it up to date. */
export interface Proof extends Readonly<Lookup> {
  /** Of the identity and its expiry. */
  readonly fingerprint: string
  /** In seconds since 1970. */
  readonly expiry: number
  /** Until the revocation epoch has another value, nothing but its expiry has touched the token. */
  epoch: number
  /** Until then, in the database's microseconds, the token is no key exchange at this address. */
  knownUntil: number
}

export interface Identity {
  proof: Proof
  keyId: string
  /** The key is an OAuth app's grant. */
  isApp: boolean
  /** A token of the service's own. It is kept in memory only. */
  credential?: string
  /** When the service must be asked about that token again, by `performance.now()`. */
  believedUntil?: number
  isAnonymous?: true
  /** Those in force, if an operator has set any for the account. */
  ownLimits?: OwnLimits | null
  user: string | null
  scopes: string[]
  account: { id: string; name: string; externalId: string | null; plan: string | null }
}

/** Never goes stale: no token has this hash, so its fingerprint stays SQL's null. */
export function proofOfNoToken(): Proof {
  const never = Number.MAX_SAFE_INTEGER
  return { tokenHash: '00', address: '', fingerprint: 'null', expiry: never, epoch: 0, knownUntil: never }
}

export interface ExchangeBudget {
  max: number
  windowMs: number
  rememberMs: number
}

export interface Lookup {
  tokenHash: string
  address: string
}

/** Those of an app's token and those of its grant. The database does not know which scopes imply others. */
type AppScopes = [token: string[], grant: string[]] | null
type Found = Omit<Identity, 'isApp'> & { appScopes: AppScopes }

export type LookupResult =
  | { outcome: 'live'; found: Found }
  | { outcome: 'dead'; denial: Denial }
  | { outcome: 'over-budget'; waitMs: number; known: Partial<Denial> }

interface LookupRow {
  ordinal: number
  wait: string | null
  identity: Found | null
  denial: Denial | null
  expiry: number
  fingerprint: string
  epoch: number | null
  known_until: number | null
}

export const toMicroseconds = (ms: number | null | undefined): number | null => (ms == null ? null : ms * 1000)

export function idsOf({ account, keyId }: Pick<Identity, 'account' | 'keyId'>): CallerIds {
  return { accountId: account.id, keyId }
}

function resultOf(row: LookupRow, { tokenHash, address }: Lookup): LookupResult {
  const { wait, identity, denial, fingerprint, expiry, epoch, known_until } = row
  if (wait !== null) {
    const known = identity ? { caller: idsOf(identity) } : (denial ?? UNKNOWN_TOKEN)
    return { outcome: 'over-budget', waitMs: Number(wait) / 1000, known }
  }
  if (!identity) return { outcome: 'dead', denial: denial ?? UNKNOWN_TOKEN }
  identity.proof = { tokenHash, address, fingerprint, expiry, epoch: epoch ?? 0, knownUntil: known_until ?? 0 }
  return { outcome: 'live', found: identity }
}

export function createIdentifier(database: Database, budget: ExchangeBudget | null): SharedTrip<Lookup, LookupResult> {
  return new SharedTrip(async (lookups) => {
    const rows = await database.guard(database.gate<LookupRow[]>`
      select * from ${release(database.gate)}.identify(
        ${hashArray(lookups.map((lookup) => lookup.tokenHash))}::text::bytea[],
        ${budget ? lookups.map((lookup) => lookup.address) : []}::text[],
        ${budget?.max ?? null}, ${toMicroseconds(budget?.windowMs)}, ${toMicroseconds(budget?.rememberMs)}
      )`)
    const results = lookups.map((): LookupResult => ({ outcome: 'dead', denial: UNKNOWN_TOKEN }))
    for (const row of rows) results[row.ordinal - 1] = resultOf(row, lookups[row.ordinal - 1] as Lookup)
    return results
  }, database.timeoutMs)
}
