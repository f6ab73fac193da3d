import type { Fragment } from 'postgres'
import type { KeyRecord } from '../../operations/keys.js'
import { chargeFor, UNLIMITED } from '../../runtime/admission/budgets.js'
import type { LimitRule } from '../../runtime/definition.js'
import type { Runtime } from '../../runtime/runtime.js'
import { readQuotas } from '../../store/admit.js'
import type { Viewer } from '../sign-in/session.js'
import type { Visit } from '../visit.js'

export interface CallRow {
  at: Date
  key: string
  tool: string
  outcome: string
  count: number
}

export interface LedgerRow {
  id: string
  at: Date
  kind: string
  amount: string
  balance: string
  key: string | null
  tool: string | null
  note: string | null
}

export interface Spending {
  /** Oldest first, ending today. */
  days: { day: string; spent: number }[]
  todayByKey: Map<string, number>
  ledger: LedgerRow[]
  hasOlder: boolean
}

export interface LimitRow {
  limit: LimitRule
  max: number
  /** Known for a quota that the viewer has one of. */
  used: number | undefined
}

/** All that Settings shows to one viewer. */
export interface Overview {
  keys: KeyRecord[]
  calls: CallRow[]
  limits: LimitRow[]
  /** Null for a service without credits. */
  spending: Spending | null
}

export const CHART_DAYS = 30
const PAGE_ROWS = 15

export const isLive = ({ revokedAt, expiresAt }: KeyRecord): boolean =>
  revokedAt === null && (expiresAt === null || new Date(expiresAt) > new Date())

/** The keys and grants that the viewer may see and change. */
export function keysOf({ operations }: Visit, { account, user }: Viewer): Promise<KeyRecord[]> {
  return operations.keys.list({ account: { id: account.id }, ...(user !== null && { user }) })
}

function ownedBy({ database: { sql } }: Runtime, { user }: Viewer): Fragment {
  return user === null ? sql`true` : sql`keys.user_id = ${user}`
}

function recentCalls(runtime: Runtime, viewer: Viewer): Promise<CallRow[]> {
  const { sql, guard } = runtime.database
  return guard(sql<CallRow[]>`
    select last_at as at, keys.name as key, tool, outcome, count
    from lintel.keys, lateral (
      select * from lintel.activity where key_id = keys.id order by minute desc, last_at desc limit ${PAGE_ROWS}
    ) latest
    where account_id = ${viewer.account.id} and ${ownedBy(runtime, viewer)}
    order by last_at desc limit ${PAGE_ROWS}`)
}

async function spendingOf(runtime: Runtime, viewer: Viewer, before: string | null): Promise<Spending> {
  const { sql, guard } = runtime.database
  const accountId = viewer.account.id
  const days = await guard(sql<{ day: string; keys: Record<string, number> | null }[]>`
    select to_char(lintel.today() - ago, 'YYYY-MM-DD') as day, spending.keys
    from generate_series(${CHART_DAYS - 1}::integer, 0, -1) ago
    left join (
      select day, json_object_agg(key_id, spent) as keys
      from lintel.daily_spending join lintel.keys on keys.id = key_id
      where account_id = ${accountId} and ${ownedBy(runtime, viewer)} and day > current_date - ${CHART_DAYS + 1}::integer
      group by day
    ) spending on spending.day = lintel.today() - ago
    order by ago desc`)
  const ledger = await guard(sql<LedgerRow[]>`
    select ledger.id, at, ledger.kind, amount, balance, keys.name as key, tool, note
    from lintel.ledger left join lintel.keys on keys.id = key_id
    where ledger.account_id = ${accountId} and ${ownedBy(runtime, viewer)}
      and ${before === null ? sql`true` : sql`ledger.id < ${before}`}
    order by ledger.id desc limit ${PAGE_ROWS + 1}`)
  return {
    days: days.map(({ day, keys }) => ({ day, spent: Object.values(keys ?? {}).reduce((sum, one) => sum + one, 0) })),
    todayByKey: new Map(Object.entries(days.at(-1)?.keys ?? {})),
    ledger: ledger.slice(0, PAGE_ROWS),
    hasOlder: ledger.length > PAGE_ROWS,
  }
}

async function limitsOf({ database, definition }: Runtime, { account, user }: Viewer): Promise<LimitRow[]> {
  const anyKey = { revision: 0, keyId: '', scopes: [], account, user }
  const charges = definition.limits
    .map((limit) => chargeFor(limit, anyKey, '', 0, 0))
    .filter(({ max }) => max !== UNLIMITED)
  const quotas = await readQuotas(
    database,
    charges.map(({ bucket }) => bucket).filter(({ period }) => period),
  )
  return charges.map(({ limit, max, bucket }) => {
    const isOwnQuota = limit.period !== null && (limit.per === 'account' || (limit.per === 'user' && user !== null))
    return { limit, max, used: isOwnQuota ? (quotas.get(bucket.id) ?? 0) : undefined }
  })
}

export async function overviewFor(visit: Visit, viewer: Viewer): Promise<Overview> {
  const { runtime } = visit
  const before = /^\d{1,18}$/.exec(visit.query.get('before') ?? '')?.[0] ?? null
  await runtime.activity.flush()
  return {
    keys: await keysOf(visit, viewer),
    calls: await recentCalls(runtime, viewer),
    limits: await limitsOf(runtime, viewer),
    spending: runtime.definition.credits && (await spendingOf(runtime, viewer, before)),
  }
}
