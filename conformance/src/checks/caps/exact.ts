import { hasFreshKeys } from '../../config/target.js'
import { counted } from '../../config/units.js'
import { refusesWith } from '../../limits/cap-refusals.js'
import type { Run } from '../../run/run.js'
import { advise, demand, Failure, Skip, Warning } from '../../verdict.js'
import type { Drain } from './drain.js'

const SHORT_WINDOW = 10_000
const ATTEMPTS = 2

export const tooSlow = (): Skip =>
  new Skip('Not proved: the window passed before the kit could spend that much.', 'circumstance')

/** Drains until one window has held the whole of it. */
export async function drainInOneWindow(drain: Drain, ceiling: number): Promise<void> {
  for (let left = drain.span.windowMs <= SHORT_WINDOW ? ATTEMPTS : 1; left > 0; left--) {
    await drain.spendPast(ceiling)
    if (drain.isInOneWindow) return
    // At this pace, another try would end no better.
    if (drain.spent < ceiling / 2) break
  }
  throw tooSlow()
}

/** A call was refused though the limit had room for it. That is a fault only if `code` says that this limit did it. */
export function judgeEarlyRefusal(run: Run, drain: Drain, code: string, expected: string): never {
  const { refusal, spent, spentBefore, span } = drain
  const isByLimit = refusal && refusesWith(run.contract, refusal, code)
  if (isByLimit === false)
    throw new Skip('The example was refused before the limit was reached.', 'circumstance', refusal)
  const received = `a refusal after ${counted(spent + spentBefore, 'credit')}`
  // Only fresh keys vouch that nothing was spent before this run.
  if (isByLimit && (!span.isQuota || hasFreshKeys(run.target))) throw new Failure(expected, refusal, received)
  throw new Warning(`${expected}, unless earlier spending or another rule explains it`, refusal, received)
}

/** Spends until the limit refuses, which must be when it has no room for one more call, and no sooner. */
export async function demandExactStop(run: Run, drain: Drain, code: string): Promise<string> {
  const { subject, span, tool } = drain
  const { max } = subject
  // A window that begins when it likes may do so during the drain.
  const mayTurn = !span.period && span.algorithm !== 'sliding'
  await drainInOneWindow(drain, mayTurn ? 2 * max : max)
  const { spent, spentBefore, refusal, lastServed } = drain
  const [most, received] = [`at most ${counted(max, 'credit')} to be spent`, `${spent} were spent`]
  demand(refusal, most, lastServed, received)
  advise(spent <= max, `${most}, unless a new window began meanwhile`, lastServed, received)
  if (spentBefore + spent + tool.cost <= max) judgeEarlyRefusal(run, drain, code, `${max} credits to be spent`)
  return `Refused after ${spent + spentBefore} of ${counted(max, 'credit')}.`
}
