import { hasFreshKeys } from '../../config/target.js'
import { counted } from '../../config/units.js'
import { refusesWith } from '../../limits/cap-refusals.js'
import type { Run } from '../../run/run.js'
import { demand, Failure, orSkip, Skip, Warning } from '../../verdict.js'
import type { Drain } from './drain.js'
import { topUp } from './top-up.js'
import { mayHaveTurned, mayTurnInBoth, type Stretch, turnsUnseen } from './turn.js'

const SHORT_WINDOW = 10_000
const ATTEMPTS = 2

const atMost = ({ subject }: Drain): string => `at most ${counted(subject.max, 'credit')} to be spent`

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

/** Spends until the limit refuses every tool, or has been passed. Returns the tools that were not tried. */
async function fill(run: Run, drain: Drain, code: string): Promise<string[]> {
  const { subject, tool } = drain
  const { max } = subject
  await drainInOneWindow(drain, turnsUnseen(drain) ? 2 * max : max)
  const { spent, spentBefore, refusal, lastServed } = drain
  demand(refusal, atMost(drain), lastServed, `${spent} were spent`)
  if (spentBefore + spent + tool.cost <= max) judgeEarlyRefusal(run, drain, code, `${max} credits to be spent`)
  return topUp(run, drain, code)
}

/** More was spent than one window allows. That is a fault unless a new window explains it. */
async function judgeOverrun(run: Run, drain: Drain, code: string): Promise<never> {
  const { span, spent, lastServed } = drain
  const [expected, received] = [atMost(drain), `${spent} were spent`]
  demand(mayHaveTurned(run, drain), expected, lastServed, received)
  const stretch = (): Stretch => [drain.startedAt, performance.now()]
  const first = stretch()
  if (!span.isQuota && !((await orSkip(() => fill(run, drain, code))) instanceof Skip) && drain.isOverrun) {
    const isExplained = mayHaveTurned(run, drain) && mayTurnInBoth(first, stretch(), span.windowMs)
    demand(isExplained, expected, drain.lastServed, `${received}, and ${drain.spent} in a later window`)
  }
  throw new Warning(`${expected}, unless a new window began meanwhile`, lastServed, received)
}

/** Spends until the limit refuses, which must be when it has no room for one more call, and no sooner. */
export async function demandExactStop(run: Run, drain: Drain, code: string): Promise<string> {
  const untried = await fill(run, drain, code)
  if (drain.isOverrun) await judgeOverrun(run, drain, code)
  const note = `Refused after ${drain.spent + drain.spentBefore} of ${counted(drain.subject.max, 'credit')}.`
  return untried.length > 0 ? `${note} Not tried at the limit: ${untried.join(', ')}.` : note
}
