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

export type HoldResult =
  | EarlierCall
  | { outcome: 'held' }
  | { outcome: 'trial_ended'; endedAt: string }
  | { outcome: 'daily_limit'; dailyLimit: number; used: number; resetsAt: string; now: string }
  | { outcome: 'low_balance'; available: number }

export interface Settlement {
  /** Null for a free call that replays. */
  charge: number | null
  /** The result as JSON, if the call has an idempotency key. */
  reply: string | null
  replayMs: number
}

export interface CreditStatus {
  balance: number
  /** Held by paid calls that are still running. */
  held: number
  /** The calling key's limit for a UTC day, and what it has spent or holds of it. */
  dailyLimit: number | null
  usedToday: number
  trialEndsAt: Date | null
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

export async function holdCredits(
  session: Session,
  call: CallRecord,
  hold: { cost: number | null; lifetimeMs: number; idempotency: Idempotency | null },
): Promise<HoldResult> {
  const [row] = await session.asOwner(
    (sql) => sql`
      select ${release(sql)}.hold(
        ${call.accountId}, ${call.keyId}, ${call.requestId}, ${hold.cost}, ${hold.lifetimeMs}, ${call.tool},
        ${release(sql)}.replay_key(${call.user}, ${hold.idempotency?.key ?? null}), ${hold.idempotency?.fingerprint ?? null}
      )`,
  )
  return row?.hold
}

/** Writes the audit row of an acting call and, for a paid one, turns its hold into a charge. */
export function finishCall(call: CallRecord, settlement: Settlement | null): Statement {
  return (sql) => sql`
    select ${release(sql)}.finish_call(
      ${call.accountId}, ${call.keyId}, ${call.user}, ${call.requestId}, ${call.tool},
      ${settlement?.charge ?? null}, ${settlement?.reply ?? null}, ${settlement?.replayMs ?? null}
    )`
}

export async function readCreditStatus(session: Session, call: CallRecord): Promise<CreditStatus> {
  // float8 arrives as a number, where bigint would be a string; balances stay within its exact range.
  const [status] = await session.asOwner<CreditStatus>(
    (sql) => sql`
      select
        balance::float8, held::float8, daily_limit::float8 as "dailyLimit", used_today::float8 as "usedToday",
        date_trunc('milliseconds', trial_ends_at) as "trialEndsAt"
      from ${release(sql)}.credit_status(${call.accountId}, ${call.keyId}, lintel.today())`,
  )
  return status as CreditStatus
}
