import type { Terms } from '../definition/limits.js'
import type { Member } from '../runtime/limits/buckets.js'
import { type Budget, UNLIMITED } from '../runtime/limits/budgets.js'
import type { Database } from '../store/database.js'
import { release } from '../store/functions.js'
import type { Bucket } from '../store/manifest.js'
import { isoMilliseconds } from '../store/precise-date.js'
import { takeReadings } from '../store/readings.js'
import { type KeyInUse, keysInUse } from './keys-in-use.js'

/** What an account, one of its users or one of its keys has used of a limit. */
export interface LimitUse {
  /** Null unless the key has a budget of its own. */
  key: Omit<KeyInUse, 'user'> | null
  user: string | null
  used: number
  /** When there is next more room. Null where nobody can tell, as for a running call, or nothing is used. */
  freesAt: string | null
}

export interface LimitInForce {
  budget: Budget
  terms: Terms
}

export interface Uses {
  /** The busiest first. A limit whose use is not kept for the account has no entry. */
  byLimit: Map<LimitInForce, LimitUse[]>
  /** Not every key was read. */
  isPartial: boolean
}

type Holder = Pick<LimitUse, 'key' | 'user'> & { bucket: Bucket }

/** A spec may have a limit for each of a thousand tools, and then fewer keys are read. */
const MOST_READINGS = 5000

function isKept({ budget: { buckets, limit }, terms }: LimitInForce): boolean {
  if (buckets.needsAddress) return false
  if (buckets.hasHistory || limit.counts === 'keys') return true
  return terms !== UNLIMITED && (terms.max > 0 || limit.counts === 'running')
}

function holdersOf({ budget: { buckets, limit }, terms }: LimitInForce, member: Member, keys: KeyInUse[]): Holder[] {
  const shared = buckets.sharedBy(member, terms)
  if (shared) return [{ bucket: shared, key: null, user: limit.per === 'user' ? member.user : null }]
  const holders = keys.map(({ user, ...key }): Holder => {
    const bucket = buckets.of({ accountId: member.accountId, user, keyId: key.id, address: '' }, terms)
    return { bucket, user, key: limit.per === 'user' && user !== null ? null : key }
  })
  return [...new Map(holders.map((holder) => [holder.bucket.id, holder])).values()]
}

/** There is more room once enough keys have expired. */
async function countKeys(database: Database, member: Member, of: LimitInForce, most: number): Promise<LimitUse[]> {
  const { sql, guard } = database
  const isPerUser = of.budget.limit.per === 'user'
  const user = isPerUser ? member.user : null
  const rows = await guard(sql`
    select
      case when ${isPerUser} then nullif(holder, '') end as "user",
      count(*)::integer as used,
      nullif((array_agg(ends_at order by ends_at))[greatest(1, count(*) - ${of.terms.max}::bigint + 1)], 'infinity') as frees_at
    from ${release(sql)}.counted_keys(${member.accountId}, now())
    where ${user === null ? sql`true` : sql`holder = ${user}`}
    group by 1 order by used desc, 1 limit ${most}`)
  return rows.map(({ user, used, frees_at }) => ({
    key: null,
    user,
    used,
    freesAt: frees_at && isoMilliseconds(frees_at),
  }))
}

/** What a whole account or one of its users has used. `mostKeys` bounds the work for an account with very many. */
export async function readUses(
  database: Database,
  member: Member,
  limits: LimitInForce[],
  mostKeys: number,
): Promise<Uses> {
  const kept = limits.filter(isKept)
  const charged = kept.filter(({ budget }) => budget.limit.counts !== 'keys')
  const byKey = charged.filter(({ budget, terms }) => !budget.buckets.sharedBy(member, terms))
  const most = Math.min(mostKeys, Math.ceil(MOST_READINGS / byKey.length))
  const { keys, isPartial } =
    byKey.length > 0 ? await keysInUse(database, member, most) : { keys: [], isPartial: false }

  const asked = charged.flatMap((of) =>
    holdersOf(of, member, keys).map((holder) => ({ ...holder, of, capacity: of.terms.capacity })),
  )
  const byLimit = new Map(kept.map((of): [LimitInForce, LimitUse[]] => [of, []]))
  for (const [index, { used, freesAt }] of (await takeReadings(database, asked)).entries()) {
    const { of, key, user } = asked[index] as (typeof asked)[number]
    if (used > 0) byLimit.get(of)?.push({ key, user, used, freesAt: freesAt?.toISOString() ?? null })
  }
  for (const uses of byLimit.values()) uses.sort((a, b) => b.used - a.used)
  for (const of of kept.filter(({ budget }) => budget.limit.counts === 'keys')) {
    byLimit.set(of, await countKeys(database, member, of, mostKeys))
  }
  return { byLimit, isPartial }
}
