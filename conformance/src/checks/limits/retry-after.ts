import { type Period, sinceReset, untilReset } from '../../config/limit.js'
import { inSeconds } from '../../config/units.js'
import { CLOCK_SKEW } from '../../limits/clock.js'
import type { Run } from '../../run/run.js'
import { advise, demand, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { retryAfterOf } from '../../wire/messages.js'
import { waitToldBy } from '../../wire/sentences.js'
import { limitCheck, refusalOf } from './limit-check.js'

function demandWaitForReset({ client }: Run, period: Period, reply: Reply, seconds: number): void {
  const now = client.clock.dateAt(reply.receivedAt)
  // The clock that counts may still be in the last period, or already in the next.
  if (sinceReset(period, now) < CLOCK_SKEW) return
  const needed = untilReset(period, now)
  const expected = `a wait that ends with the ${period}, in ${inSeconds(needed)}`
  demand(seconds * 1000 >= needed - CLOCK_SKEW, expected, reply, `${seconds} s`)
  advise(needed < CLOCK_SKEW || seconds * 1000 <= needed + CLOCK_SKEW, expected, reply, `${seconds} s`)
}

export const retryAfterCheck = limitCheck(
  {
    id: 'limits.retry-after',
    rule: 'A 429 has Retry-After in whole seconds, of at most two windows. The wait for a quota ends with its period.',
  },
  ({ burst }, { period, windowMs, refusal: style }, run) => {
    const refusal = refusalOf(burst)
    const isHttp = style !== 'tool-error'
    if (isHttp && refusal.status !== 429) throw new Skip('The refusal is not a 429.', 'contract')
    const longest = Math.ceil((2 * windowMs) / 1000)
    for (const reply of [burst.firstRefusal ?? refusal, refusal].filter(({ status }) => status === refusal.status)) {
      const seconds = isHttp ? retryAfterOf(reply) : waitToldBy(reply)
      const expected = `${isHttp ? 'Retry-After' : 'retryAfter'} in whole seconds, up to ${longest}`
      demand(seconds !== undefined && seconds <= longest, expected, reply)
      if (period) demandWaitForReset(run, period, reply, seconds)
    }
    return undefined
  },
  ({ refusal }, { contract }) => refusal !== 'tool-error' || contract.errorCodes === true,
)
