import { hash } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { CreditRules } from '../../definition/definition.js'
import { isObject, type JsonObject } from '../../definition/json.js'
import { allowanceRuleOf } from '../../store/allowance.js'
import { isUnavailable } from '../../store/errors.js'
import type { HoldKeeper } from '../../store/hold-keeper.js'
import {
  type EarlierCall,
  findEarlierCall,
  finishCall,
  type HoldResult,
  type HoldTerms,
  holdCredits,
  type Idempotency,
} from '../../store/holds.js'
import { Refusal, Refused, timeInSentence } from '../refusal.js'
import { Bill, quoteFor } from './bill.js'
import { capsOf, refusalByBounds } from './bounds.js'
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

const replayMsOf = ({ call, means }: Execution): number =>
  call.tool.rule.replayMs ?? (means.definition.credits as CreditRules).replayMs

/** A free call has no bill, and its charge is null. */
async function work(execution: Execution, bill: Bill | null): Promise<{ result: ToolResult; charge: number | null }> {
  if (!bill) return { result: await execution.produce(), charge: null }
  try {
    const result = await execution.produce(bill.fields)
    return { result: withCharge(result, bill.credits, execution.call.requestId), charge: bill.credits }
  } finally {
    bill.assertWithinBudget()
  }
}

/** The handler's writes, the charge and the replay record commit together. */
async function workAndSettle(execution: Execution, bill: Bill | null, terms: HoldTerms): Promise<ToolResult> {
  const { call } = execution
  const { result, charge } = await execution.within(() => work(execution, bill))
  const reply = terms.idempotency ? JSON.stringify(result) : null
  const settlement = { charge, reply, replayMs: replayMsOf(execution), allowanceRule: terms.allowanceRule }
  const [finished] = await execution.commit(finishCall(recordOf(call), settlement))
  for (const limit of finished?.passed ?? []) call.record.wentOver(limit, call.tool.name)
  if (charge) call.record.charged(charge)
  return result
}

async function attempt(
  execution: Execution,
  { ids, holds }: PaidParts,
  idempotency: Idempotency | null,
): Promise<ToolResult | EarlierCall> {
  const { call, means, session } = execution
  const record = recordOf(call)
  const quote = await execution.within(async () => {
    await ids.assertOwn(execution)
    return call.tool.rule.paid ? quoteFor(execution) : null
  })
  const terms: HoldTerms = {
    credits: quote,
    caps: quote ? capsOf(call) : [],
    allowanceRule: quote && allowanceRuleOf(means.definition),
    lifetimeMs: holds.leaseMs,
    idempotency,
  }
  let hold: HoldResult
  try {
    hold = await execution.outcomeOf(holdCredits(session, record, terms))
    if (hold.outcome === 'held') {
      const bill = quote && new Bill(execution, quote, hold)
      return await holds.during(record, () => workAndSettle(execution, bill, terms))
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
  if (hold.outcome === 'bounded') {
    const { code, details } = refusalByBounds(execution, hold.bounds, quote?.least ?? 0)
    throw new Refused(new Refusal(code, { ...details, uncounts: details.limit !== undefined }))
  }
  if (hold.outcome !== 'trial_ended') return hold
  throw new Refused(new Refusal(hold.outcome, { values: { endedAt: timeInSentence(hold.endedAt) } }))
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
    if (outcome.outcome === 'replay') {
      call.record.replayed()
      return replayed(outcome.result)
    }
    if (outcome.outcome === 'conflict') return new Refusal('idempotency_conflict')

    const pollMs = Math.min(SHORTEST_POLL_MS + (performance.now() - startedAt) / 10, LONGEST_POLL_MS)
    // It stops while there is time to say so.
    if (session.msLeft < 2 * pollMs) return new Refusal('still_running', { waitMs: parts.holds.leaseMs })
    await sleep(pollMs)
  }
}
