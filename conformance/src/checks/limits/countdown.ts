import { countsNewKeys } from '../../config/limit.js'
import { hasFreshKeys } from '../../config/target.js'
import { counted } from '../../config/units.js'
import { stateIn } from '../../limits/announced.js'
import { refillWithin } from '../../limits/bounds.js'
import type { Run } from '../../run/run.js'
import { demand, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { InvalidField, rateLimitFieldsOf, type State } from '../../wire/rate-limit-fields.js'
import { waitToldBy } from '../../wire/sentences.js'
import type { Burst } from './burst.js'
import { shownFields } from './headers.js'
import { limitCheck, refusalOf } from './limit-check.js'

function stateOf({ contract, client }: Run, { budget }: Burst, reply: Reply): State | undefined {
  const fields = rateLimitFieldsOf(reply)
  const plan = client.sendOf(reply)?.key?.plan
  return fields instanceof InvalidField ? undefined : stateIn(contract, fields, budget.limit, plan)
}

/**
 * The truth about `r` is what went on to pass, which needs no timing and holds for every algorithm. Requests that
 * were sent together may have been counted in any order.
 */
function demandTrueCounts(run: Run, burst: Burst): number {
  const { waves, before, budget, elapsed } = burst
  const { limit, max } = budget
  // In the wave of the first refusal, a window may have turned after it.
  const last = waves.findIndex(({ hasRefusal }) => hasRefusal)
  const total = waves[last]?.after ?? 0
  const mayBeUsed = limit.isQuota && !hasFreshKeys(run.target)
  const atStart = Math.min(max - before.possibly, total - (mayBeUsed ? refillWithin(budget, elapsed) : 0))
  const longest = Math.ceil(burst.longest / 1000) + 1
  let read = 0
  for (const wave of waves.slice(0, last)) {
    const [least, most] = [atStart - wave.after, Math.min(max, total - wave.before) - 1]
    for (const reply of wave.passed) {
      const state = stateOf(run, burst, reply)
      if (!state) continue
      const holds = (condition: boolean, expected: string): void =>
        demand(condition, expected, reply, shownFields(reply))
      holds(state.remaining <= most, `r of at most ${most}, as no more went on to pass under ${limit.name}`)
      holds(state.remaining >= least, `r of at least ${least}, as that many were left of ${limit.name}`)
      holds((state.seconds ?? 0) <= longest, `t of at most ${longest}`)
      read++
    }
  }
  return read
}

export const countdownCheck = limitCheck(
  {
    id: 'limits.countdown',
    rule: "RateLimit's r counts down to the refusal, which has r=0 and a t that agrees with Retry-After.",
    needs: 'http.rateLimitHeaders',
  },
  ({ burst }, limit, run) => {
    const refusal = refusalOf(burst)
    const read = demandTrueCounts(run, burst)
    const state = stateOf(run, burst, refusal)
    if (!state || read === 0) throw new Skip(`The headers do not name ${limit.name}.`, 'circumstance', refusal)
    demand(state.remaining === 0, `r=0 in the refusal by ${limit.name}`, refusal, shownFields(refusal))
    const [told, { seconds }] = [waitToldBy(refusal), state]
    // The two may be worked out a moment apart.
    const agrees = told === undefined || seconds === undefined || Math.abs(told - seconds) <= 1
    demand(agrees, `t=${told}, as that is the refusal's wait`, refusal, shownFields(refusal))
    return `r was true in ${counted(read, 'answer')}.`
  },
  (limit, { contract }) => contract.http.rateLimitHeaders === true && !countsNewKeys(limit),
)
