import { type PendingQuery, PostgresError, type Row } from 'postgres'
import { type LimitRule, type Terms, termsOf } from '../definition/limits.js'
import { Budget } from '../runtime/limits/budgets.js'
import type { Database } from '../store/database.js'
import { LintelError } from '../store/errors.js'
import { release } from '../store/functions.js'
import { asOwnLimits, readOwnTerms } from '../store/own-limits.js'
import { type LimitRules, planOf } from './served-limits.js'

/** An enforced limit on keys, as it holds for one account. */
export interface KeyCap extends Terms {
  limit: LimitRule
  plan: string | null
  upgradeUrl: string | undefined
}

/** A key as it will be once it is made, or once its expiry is changed. */
export interface KeyToBe {
  id?: string
  accountId: string
  user: string | null
  expiresAt: Date | null
}

const NO_ROOM = 'LT017'

function explain({ limit, max, isOwn, plan, upgradeUrl }: KeyCap): string {
  const amount = max === 0 ? 'no keys' : `${max} working ${max === 1 ? 'key' : 'keys'} for each ${limit.per}`
  const source = isOwn ? " by this account's own terms" : plan === null ? '' : ` on the plan ${plan}`
  const command = `"lintel limits set ACCOUNT ${limit.name} MAX"`
  const remedy = max === 0 ? `Raise it with ${command}.` : `Revoke keys to get below that, or raise it with ${command}.`
  const upgrade = upgradeUrl ? ` The account's owner can get more here: ${upgradeUrl}` : ''
  return `There is no room for another key: the limit ${limit.name} allows ${amount}${source}. ${remedy}${upgrade}`
}

export class TooManyKeys extends LintelError {
  constructor(readonly cap: KeyCap) {
    super('too_many_keys', explain(cap))
  }
}

export async function keyCapsOf(database: Database, rules: LimitRules, accountId: string): Promise<KeyCap[]> {
  const limits = rules.limits.filter(({ counts, enforce }) => counts === 'keys' && enforce !== false)
  if (limits.length === 0) return []
  const plan = await planOf(database, rules, accountId)
  const ownLimits = asOwnLimits(await readOwnTerms(database, accountId))
  return limits.flatMap((limit) => {
    const terms = termsOf(limit, plan, ownLimits)
    return terms ? { ...terms, limit, plan, upgradeUrl: new Budget(limit, rules.plans).upgradeUrlFor(terms) } : []
  })
}

/** Runs the statement that writes a key, unless that would pass a cap. Such writes of one account take turns. */
export async function withinCaps(
  { sql, guard }: Database,
  caps: KeyCap[],
  { id, accountId, user, expiresAt }: KeyToBe,
  write: PendingQuery<Row[]>,
): Promise<Row[]> {
  if (caps.length === 0) return guard(write)
  const asked = JSON.stringify(caps.map(({ max, limit }) => ({ max, per: limit.per })))
  const check = sql`
    select ${release(sql)}.assert_room_for_key(${accountId}, ${user}, ${id ?? null}, ${expiresAt}, ${asked}::text::jsonb)`
  try {
    return (await guard(sql.batch([check, write])))[1] as Row[]
  } catch (error) {
    const cap = error instanceof PostgresError && error.code === NO_ROOM && caps[Number(error.detail)]
    throw cap ? new TooManyKeys(cap) : error
  }
}
