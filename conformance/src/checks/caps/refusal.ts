import { refusesWith } from '../../limits/cap-refusals.js'
import type { Run } from '../../run/run.js'
import { demand, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { isDeclined, isToolError } from '../../wire/messages.js'
import { codeIn, detailIn } from '../../wire/sentences.js'
import { reachedUpstream } from '../../wire/upstream-refusals.js'
import type { CapSubject } from './subjects.js'

/** Skips where a call that was not served met something else than this limit, and says so. */
export function assertMayBeFrom({ contract }: Run, { cap }: CapSubject, reply: Reply): void {
  const named = detailIn(reply, undefined, 'limit')
  const isOfService = Object.hasOwn(contract.errors, codeIn(reply) ?? '') || reachedUpstream(contract, reply)
  if (reply.status === 503 || isOfService || (named !== undefined && named !== cap.name)) {
    throw new Skip(`Something other than ${cap.name} refused a call.`, 'circumstance', reply)
  }
  demand(isDeclined(reply), 'a result or a refusal', reply)
}

/** `code` is that of a full limit. One of 0 has its own. Returns a note if the contract gives no way to know it. */
export function demandStyle({ contract }: Run, { cap, max }: CapSubject, reply: Reply, code: string): string[] {
  const [status, expected] = max === 0 ? [403, 'not_in_plan'] : [429, code]
  if (cap.refusal === 'http') demand(reply.status === status, `a refusal with status ${status}`, reply)
  if (cap.refusal === 'tool-error') demand(isToolError(reply), 'a refusal as a tool error', reply)
  const isAsExpected = refusesWith(contract, reply, expected)
  demand(isAsExpected !== false, `a refusal as ${expected}`, reply)
  return isAsExpected ? [] : [`Not judged: that it refuses as ${expected}, for which the contract has no sentence.`]
}

export const NO_WAIT = 'Not judged: the wait, as the refusal has no Retry-After or retryAfter.'
