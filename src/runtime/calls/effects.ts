import { isUnavailable } from '../../store/errors.js'
import { finishCall } from '../../store/holds.js'
import { Session } from '../../store/session.js'
import { Refusal, type RefusalDetails, Refused } from '../refusal.js'
import { Cancelled, type Execution, recordOf } from './execution.js'
import type { ToolResult } from './result.js'

/** What an `idempotencyKey` replays. */
type Recorded = ToolResult | { refused: string; details: RefusalDetails }

export function replayed(json: string): ToolResult | Refusal {
  const recorded = JSON.parse(json) as Recorded
  return 'refused' in recorded ? new Refusal(recorded.refused, recorded.details) : recorded
}

/**
 * A failed call is rolled back, but what an upstream did stays. Such a call is audited, and with `replayMs` its key
 * gives the same answer again, so that a retry does not do the work twice. Returns the error to go on with.
 */
export async function accountForEffects(execution: Execution, error: unknown, replayMs?: number): Promise<unknown> {
  const { call, means, context } = execution
  const { stages, rule } = call.tool
  const isOfNoConcern = error instanceof Refused || (error instanceof Cancelled && rule.kind === 'reading')
  const refusal = isOfNoConcern ? undefined : stages.refusalFor?.(error, call.input, context)
  if (!refusal) return error

  execution.end()
  const { leavesEffects, mayHaveHappened } = refusal.details
  if ((leavesEffects || mayHaveHappened) && !isUnavailable(error)) {
    // An upstream that is sent the key tells a retry from a new call itself.
    const passesKeyOn =
      rule.upstream?.kind === 'rest' && rule.upstream.placements.some(({ field }) => field === 'idempotencyKey')
    const usesUpKey = replayMs !== undefined && leavesEffects && !passesKeyOn
    const recorded: Recorded = { refused: refusal.code, details: refusal.details }
    const settlement = usesUpKey ? { charge: null, reply: JSON.stringify(recorded), replayMs } : null
    const { caller } = execution.session
    const session = new Session(means.database, caller, means.definition.http.storeTimeoutMs, caller.accountId)
    // The agent must hear what happened even if this fails, and the log has it already.
    await session.commit(finishCall(recordOf(call), settlement)).catch(() => {})
  }
  return error instanceof Cancelled ? error : new Refused(refusal)
}
