import type { Definition } from '../definition/definition.js'
import type { Database } from './database.js'
import { release } from './functions.js'

export interface Allowance<Time = Date> {
  /** What the account's plan gives for a period. */
  amount: number
  /** The part of the balance that is allowance. The rest was bought. */
  remaining: number
  renewsAt: Time
}

/** A row of the SQL function `allowance_due`, as JSON. Its fields are null for an anonymous caller. */
export interface AllowanceDue {
  bought: number | null
  remaining: number | null
  amount: number | null
  renews_at_ms: number | null
}

/** The spec's allowance as the SQL functions take it. */
export function allowanceRuleOf({ credits, plans }: Definition): string | null {
  return credits?.allowance ? JSON.stringify({ ...credits.allowance, firstPlan: plans[0] }) : null
}

/** As they are now, whether or not the ledger has caught up. Only a spec with an allowance gets that field. */
export function balanceIn<Time>(
  due: AllowanceDue,
  timeOf: (date: Date) => Time,
): { balance: number; allowance?: Allowance<Time> } {
  const remaining = due.remaining ?? 0
  const balance = (due.bought ?? 0) + remaining
  if (due.renews_at_ms === null) return { balance }
  return { balance, allowance: { amount: due.amount ?? 0, remaining, renewsAt: timeOf(new Date(due.renews_at_ms)) } }
}

/** For whoever is about to show the ledger, so that it ends in the balance that is shown beside it. */
export async function renewAllowance(
  { sql, guard }: Database,
  definition: Definition,
  accountId: string,
): Promise<void> {
  await guard(sql`select ${release(sql)}.renew_allowance(${accountId}, ${allowanceRuleOf(definition)}::text::jsonb)`)
}
