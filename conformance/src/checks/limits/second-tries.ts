import type { Limit } from '../../config/limit.js'
import { foreignUse, mayShareKeys } from '../../run/foreign-use/suspicion.js'
import type { Run } from '../../run/run.js'
import { Failure, Warning } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { isRefusal, retryAfterOf } from '../../wire/messages.js'

const RETRIES = 2

/** A refusal came after fewer requests than the limit promises. */
export class TooFew extends Failure {
  /** Two tries at one server may differ by `slack`, as a bucket fills while it is drained. */
  constructor(
    expected: string,
    reply: Reply,
    received: string,
    readonly count: { passed: number; slack: number },
  ) {
    super(expected, reply, received)
  }
}

/** Other traffic can cause a refusal, but no wait that is longer than the window. */
function mayBeForeign(limit: Limit, verdict: unknown): verdict is Failure {
  if (!(verdict instanceof Failure) || verdict instanceof Warning || !verdict.reply) return false
  return isRefusal(verdict.reply) && (retryAfterOf(verdict.reply) ?? 0) <= Math.ceil(limit.windowMs / 1000) + 1
}

/** Two tries that found the budget empty say nothing of its size. */
function isSameFault(one: Failure, other: Failure): boolean {
  if (!(one instanceof TooFew && other instanceof TooFew)) return true
  const [a, b] = [one.count, other.count]
  return a.passed > 0 && b.passed > 0 && Math.abs(a.passed - b.passed) <= Math.max(a.slack, b.slack)
}

/**
 * A faulty limit refuses in the same way each time, and one that somebody else draws on does not. So this tries
 * again, and records it if no failure repeats. The failure itself stands or falls by that record.
 */
export async function tryAgain(
  run: Run,
  limit: Limit,
  first: unknown,
  trial: (retry: number) => Promise<unknown>,
): Promise<void> {
  const isSteady = !limit.isQuota && !limit.isAdvertised
  if (!isSteady || !mayShareKeys(run) || foreignUse(run).evidence || !mayBeForeign(limit, first)) return
  const failures = [first]
  for (let retry = 0; retry < RETRIES; retry++) {
    try {
      // Random, so that two runs which met do not meet again.
      await run.progress.wait((Math.random() * limit.windowMs) / 2, `a second try at ${limit.name}`)
      await trial(retry)
    } catch (verdict) {
      if (!mayBeForeign(limit, verdict) || failures.some((earlier) => isSameFault(earlier, verdict))) return
      failures.push(verdict)
    }
  }
  const emptyTries = failures.filter((failure) => failure instanceof TooFew && failure.count.passed === 0)
  if (emptyTries.length > RETRIES) return
  foreignUse(run).evidence = `${limit.name} did not have the same room each time that the kit had left it idle.`
}
