import { hash } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { CreditRules } from '../../definition/definition.js'
import { isObject, type JsonObject } from '../../definition/json.js'
import { isUnavailable } from '../../store/errors.js'
import type { HoldKeeper } from '../../store/hold-keeper.js'
import {
  type EarlierCall,
  findEarlierCall,
  finishCall,
  type HoldResult,
  holdCredits,
  type Idempotency,
} from '../../store/holds.js'
import { Refusal, Refused, timeInSentence } from '../refusal.js'
import { accountForEffects, replayed } from './effects.js'
import { type Execution, recordOf } from './execution.js'
import type { IdChecks } from './ids.js'
import { type ToolResult, withCharge } from './result.js'

interface PaidParts {
  ids: IdChecks
  holds: HoldKeeper
}

const SHORTEST_POLL_MS = 50
const LONGEST_POLL_MS = 1000

/** `maxCredits` is left out, so that a retry may raise it; the order of properties does not matter. */
function idempotencyOf({ idempotencyKey, maxCredits: _cap, ...rest }: JsonObject): Idempotency | null {
  if (typeof idempotencyKey !== 'string') return null
  const canonical = JSON.stringify(rest, (_key, value: unknown) =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value,
  )
  return { key: idempotencyKey, fingerprint: hash('sha256', canonical) }
}

function assertCredits(credits: unknown, most: number, source: string): asserts credits is number {
  if (Number.isInteger(credits) && (credits as number) >= 0 && (credits as number) <= most) return
  throw new Error(`${source} gave ${credits}, which is not a whole number of credits from 0 to ${most}.`)
}

function creditRefusal(hold: Exclude<HoldResult, EarlierCall | { outcome: 'held' }>, cost: number): Refusal {
  if (hold.outcome === 'trial_ended')
    return new Refusal(hold.outcome, { values: { endedAt: timeInSentence(hold.endedAt) } })
  if (hold.outcome === 'low_balance') return new Refusal(hold.outcome, { cost, values: { available: hold.available } })
  const { dailyLimit, used, resetsAt, now } = hold
  return new Refusal(hold.outcome, {
    cost,
    values: { dailyLimit, used, remaining: Math.max(0, dailyLimit - used), resetsAt: timeInSentence(resetsAt) },
    // Tomorrow helps only a call that fits within a whole day's limit.
    waitMs: cost <= dailyLimit ? Date.parse(resetsAt) - Date.parse(now) : undefined,
  })
}

/** Null for a free tool, whose hold only marks its `idempotencyKey` as running. */
async function quote(execution: Execution, ids: IdChecks): Promise<number | null> {
  const { tool, input } = execution.call
  await ids.assertOwn(execution)
  if (!tool.rule.paid) return null
  const cost = tool.rule.price ?? (await tool.stages.cost?.(input, execution.context))
  assertCredits(cost, Number.MAX_SAFE_INTEGER, 'cost')
  const maxCredits = input.maxCredits as number
  if (cost > maxCredits) throw new Refused(new Refusal('over_max_credits', { cost, values: { maxCredits } }))
  return cost
}

const replayMsOf = ({ call, means }: Execution): number =>
  call.tool.rule.replayMs ?? (means.definition.credits as CreditRules).replayMs

/** The handler's writes, the charge and the replay record commit together. */
async function workAndSettle(execution: Execution, cost: number | null, replays: boolean): Promise<ToolResult> {
  let charge = cost
  const lowerCharge = (credits: number): void => {
    assertCredits(credits, cost ?? 0, 'charge')
    charge = credits
  }
  const produced = await execution.within(() => execution.produce(cost === null ? {} : { cost, charge: lowerCharge }))
  const result = charge === null ? produced : withCharge(produced, charge, execution.call.requestId)
  const reply = replays ? JSON.stringify(result) : null
  await execution.commit(finishCall(recordOf(execution.call), { charge, reply, replayMs: replayMsOf(execution) }))
  return result
}

async function attempt(
  execution: Execution,
  { ids, holds }: PaidParts,
  idempotency: Idempotency | null,
): Promise<ToolResult | EarlierCall> {
  const record = recordOf(execution.call)
  const cost = await execution.within(() => quote(execution, ids))
  let hold: HoldResult
  try {
    const terms = { cost, lifetimeMs: holds.leaseMs, idempotency }
    hold = await execution.outcomeOf(holdCredits(execution.session, record, terms))
    if (hold.outcome === 'held') {
      return await holds.during(record, () => workAndSettle(execution, cost, idempotency !== null))
    }
  } catch (error) {
    // The rollback goes first: the embedded database has one connection.
    execution.end()
    const cause = idempotency ? await accountForEffects(execution, error, replayMsOf(execution)) : error
    const released = holds.release(record)
    // The caller waits, so that its next call finds the credits free.
    if (!isUnavailable(error)) await released
    throw cause
  }
  if (hold.outcome === 'replay' || hold.outcome === 'running' || hold.outcome === 'conflict') return hold
  throw new Refused(creditRefusal(hold, cost ?? 0))
}

/** A twin of a call that is still running waits for it, then gets its result or, if it failed, runs itself. */
export async function runPaid(execution: Execution, parts: PaidParts): Promise<ToolResult | Refusal> {
  const { call, session } = execution
  const idempotency = idempotencyOf(call.input)
  const startedAt = performance.now()
  for (;;) {
    const earlier = idempotency && (await execution.within(() => findEarlierCall(session, recordOf(call), idempotency)))
    const outcome = earlier ?? (await attempt(execution, parts, idempotency))
    if (!('outcome' in outcome)) return outcome
    if (outcome.outcome === 'replay') return replayed(outcome.result)
    if (outcome.outcome === 'conflict') return new Refusal('idempotency_conflict')

    const pollMs = Math.min(SHORTEST_POLL_MS + (performance.now() - startedAt) / 10, LONGEST_POLL_MS)
    // It stops while there is time to say so.
    if (session.msLeft < 2 * pollMs) return new Refusal('still_running', { waitMs: parts.holds.leaseMs })
    await sleep(pollMs)
  }
}
