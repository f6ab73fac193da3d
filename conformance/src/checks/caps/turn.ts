import { hasFreshKeys } from '../../config/target.js'
import type { Run } from '../../run/run.js'
import { waitToldBy } from '../../wire/sentences.js'
import type { Drain } from './drain.js'

/** A drain within this share of a long window is taken to meet no turn, unless the clock or the server tells of one. */
const BRIEF = 1 / 500
/** The share of a window by which a server's timer may be off. */
const DRIFT = 0.02

/** From and to, on the scale of `performance.now()`. */
export type Stretch = [number, number]

const holdsMultiple = ([from, to]: Stretch, length: number): boolean => Math.ceil(from / length) * length <= to

/** Whether the kit cannot know beforehand when the limit gives everything back. */
export const turnsUnseen = ({ span }: Drain): boolean => !span.period && span.algorithm !== 'sliding'

/** Whether a new window may have begun during the drain, which has just ended. */
export function mayHaveTurned(run: Run, drain: Drain): boolean {
  if (!turnsUnseen(drain)) return false
  const { span, refusal, elapsed } = drain
  const { windowMs } = span
  const seconds = refusal && waitToldBy(refusal)
  if (seconds !== undefined) {
    // A window that has just begun has nearly its whole length ahead.
    const isWhole = seconds * 1000 >= windowMs - elapsed - 1000 && seconds * 1000 <= 1.05 * windowMs + 2000
    if (!isWhole) return false
    // Earlier spending may have begun the one before it.
    if (!hasFreshKeys(run.target)) return true
  }
  if (!span.isQuota || elapsed > BRIEF * windowMs) return true
  const { clock } = run.client
  return holdsMultiple([clock.now() - elapsed - clock.doubt, clock.now() + clock.doubt], windowMs)
}

/** Whether windows of this length can have turned in both. One that begins with a request turns in neither. */
export function mayTurnInBoth(first: Stretch, second: Stretch, windowMs: number): boolean {
  const drift = DRIFT * windowMs
  return holdsMultiple([second[0] - first[1] - drift, second[1] - first[0] + drift], windowMs)
}
