import type { Contract } from '../config/contract.js'
import { QuotaSkip } from '../verdict.js'
import type { Reply } from '../wire/http.js'
import { isRefusal } from '../wire/messages.js'
import { detailIn, hasCode, sentenceFor, waitToldBy } from '../wire/sentences.js'

const LONGEST_WAIT = 130_000
const MOST_WAITS = 3

/** Undefined where the contract gives the kit no way to tell that refusal from another. */
export function refusesWith(contract: Contract, reply: Reply, code: string): boolean | undefined {
  if (!isRefusal(reply)) return false
  return sentenceFor(contract, code) === undefined ? undefined : hasCode(contract, reply, code)
}

export function isCapRefusal(contract: Contract, reply: Reply): boolean {
  return ['too_many_running', 'spending_limit'].some((code) => refusesWith(contract, reply, code))
}

/**
 * How long a check waits that a limit on running calls or on credits has refused. Skips if that is too long.
 * Undefined where the refusal is the answer, as for a call that costs more than the whole limit.
 */
export function pauseAfterCap(contract: Contract, reply: Reply, attempt: number): number | undefined {
  const seconds = waitToldBy(reply)
  const isOfSpending = refusesWith(contract, reply, 'spending_limit')
  if (isOfSpending && seconds === undefined && contract.errorCodes) return undefined
  const pause = (seconds ?? (isOfSpending ? Infinity : attempt)) * 1000
  if (pause <= LONGEST_WAIT && attempt <= MOST_WAITS) return pause
  const name = detailIn(reply, undefined, 'limit') ?? `their limit on ${isOfSpending ? 'credits' : 'running calls'}`
  throw new QuotaSkip(`Needs keys with more room in ${name}.`, reply)
}
