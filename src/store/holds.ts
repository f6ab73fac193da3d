import { type Allowance, type AllowanceDue, balanceIn } from './allowance.js'
import { type Bound, type Cap, capsAsJson } from './bounds.js'
import type { Statement } from './connection.js'
import { release } from './functions.js'
import type { Session } from './session.js'

export interface CallRecord {
  accountId: string
  keyId: string
  user: string | null
  requestId: string
  tool: string
}

export interface Idempotency {
  key: string
  /** Of the arguments that must match for a replay. */
  fingerprint: string
}

export type EarlierCall = { outcome: 'replay'; result: string } | { outcome: 'running' } | { outcome: 'conflict' }

export interface HoldTerms {
  /** Null for a free call, whose hold only marks its idempotency key as running. */
  credits: { least: number; most: number } | null
  caps: readonly Cap[]
  allowanceRule: string | null
  lifetimeMs: number
  idempotency: Idempotency | null
}

export interface Held {
  outcome: 'held'
  budget: number
  /** Those that leave less than the most that was asked for. */
  bounds: Bound[]
}

export type HoldResult =
  EarlierCall | Held | { outcome: 'trial_ended'; endedAt: string } | { outcome: 'bounded'; bounds: Bound[] }

export interface Settlement {
  /** Null for a free call that replays. */
  charge: number | null
  /** The result as JSON, if the call has an idempotency key. */
  reply: string | null
  replayMs: number
  allowanceRule?: string | null
}

export interface CreditStatus {
  balance: number
  /** Held by paid calls that are still running. */
  held: number
  /** The calling key's limit for a UTC day, and what it has spent or holds of it. */
  dailyLimit: number | null
  usedToday: number
  trialEndsAt: Date | null
  /** Only in a service whose spec has one. */
  allowance?: Allowance
}

export async function findEarlierCall(
  session: Session,
  call: CallRecord,
  { key, fingerprint }: Idempotency,
): Promise<EarlierCall | null> {
  const [row] = await session.asOwner(
    (sql) => sql`
      select ${release(sql)}.earlier_call(
        ${call.accountId}, ${call.tool}, ${release(sql)}.replay_key(${call.user}, ${key}), ${fingerprint}
      )`,
  )
  return row?.earlier_call
}

export async function holdCredits(session: Session, call: CallRecord, terms: HoldTerms): Promise<HoldResult> {
  const { credits, caps, allowanceRule, lifetimeMs, idempotency } = terms
  const [row] = await session.asOwner(
    (sql) => sql`
      select ${release(sql)}.hold(
        ${call.accountId}, ${call.keyId}, ${call.requestId}, ${credits?.least ?? null}, ${lifetimeMs}, ${call.tool},
        ${release(sql)}.replay_key(${call.user}, ${idempotency?.key ?? null}), ${idempotency?.fingerprint ?? null},
        ${credits?.most ?? null}, ${capsAsJson(caps)}::text::jsonb, ${allowanceRule}::text::jsonb
      )`,
  )
  return row?.hold
}

/**
 * Writes the audit row of an acting call and, for a paid one, turns its hold into a charge. `passed` names the limits on
 * credits that are not enforced, and that the charge went past.
 */
export function finishCall(call: CallRecord, settlement: Settlement | null): Statement<{ passed: string[] | null }> {
  return (sql) => sql`
    select ${release(sql)}.finish_call(
      ${call.accountId}, ${call.keyId}, ${call.user}, ${call.requestId}, ${call.tool},
      ${settlement?.charge ?? null}, ${settlement?.reply ?? null}, ${settlement?.replayMs ?? null},
      ${settlement?.allowanceRule ?? null}::text::jsonb
    ) as passed`
}

/** Writes nothing, so a reading tool may ask. */
export async function readCreditStatus(
  session: Session,
  call: CallRecord,
  allowanceRule: string | null,
): Promise<CreditStatus> {
  type Row = Omit<CreditStatus, 'balance' | 'allowance'> & { due: AllowanceDue }
  // float8 arrives as a number, where bigint would be a string; balances stay within its exact range.
  const [row] = await session.asOwner<Row>(
    (sql) => sql`
      select
        to_json(${release(sql)}.allowance_due(${call.accountId}, ${allowanceRule}::text::jsonb)) as due,
        held::float8, daily_limit::float8 as "dailyLimit", used_today::float8 as "usedToday",
        date_trunc('milliseconds', trial_ends_at) as "trialEndsAt"
      from ${release(sql)}.credit_status(${call.accountId}, ${call.keyId}, lintel.today())`,
  )
  const { due, ...status } = row as Row
  return { ...balanceIn(due, (date) => date), ...status }
}
