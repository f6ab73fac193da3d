import { hashArray } from './arrays.js'
import type { Database } from './database.js'
import { release } from './functions.js'
import { SharedTrip } from './shared-trip.js'

export interface Identity {
  /** Changes when anything else here does. */
  revision: number
  keyId: string
  /** The key is an OAuth app's grant. */
  isApp: boolean
  user: string | null
  scopes: string[]
  account: { id: string; name: string; externalId: string | null; plan: string | null }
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
  { outcome: 'live'; found: Found } | { outcome: 'dead' } | { outcome: 'over-budget'; waitMs: number }

export const toMicroseconds = (ms: number | null | undefined): number | null => (ms == null ? null : ms * 1000)

export function createIdentifier(database: Database, budget: ExchangeBudget | null): SharedTrip<Lookup, LookupResult> {
  return new SharedTrip(async (lookups) => {
    const rows = await database.guard(database.gate<{ ordinal: number; wait: string | null; identity: Found }[]>`
      select * from ${release(database.gate)}.identify(
        ${hashArray(lookups.map((lookup) => lookup.tokenHash))}::text::bytea[],
        ${budget ? lookups.map((lookup) => lookup.address) : []}::text[],
        ${budget?.max ?? null}, ${toMicroseconds(budget?.windowMs)}, ${toMicroseconds(budget?.rememberMs)}
      )`)
    const results: LookupResult[] = lookups.map(() => ({ outcome: 'dead' }))
    for (const { ordinal, wait, identity } of rows) {
      results[ordinal - 1] =
        wait === null ? { outcome: 'live', found: identity } : { outcome: 'over-budget', waitMs: Number(wait) / 1000 }
    }
    return results
  }, database.timeoutMs)
}
