import { inSeconds } from '../../config/units.js'
import { refillWithin } from '../../limits/bounds.js'
import { defineChecks } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import { declared, demand, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { Burst } from './burst.js'
import { probeFor } from './probes.js'
import { assertHasTimeFor, keyOf, type Subject, subjectsOf } from './subjects.js'

interface Draught {
  admitted: number
  /** The most that can have dripped in since the bucket was last empty. */
  refill: number
  refusal: Reply
}

function buckets(run: Run): Subject[] {
  const subjects = subjectsOf(run).filter(({ limit }) => limit.algorithm === 'bucket' && !limit.isQuota)
  declared(subjects.length > 0, 'a limit with algorithm: bucket')
  return subjects
}

/** Waits for a share of the window after the bucket was empty, then empties it again. */
async function drawAfter(run: Run, burst: Burst, share: number): Promise<Draught> {
  const { limit, max, windowMs } = burst.budget
  const [probe] = burst.probes
  const empty = burst.refusal as Reply
  await run.progress.wait(empty.receivedAt + share * windowMs - performance.now(), `${limit.name} to refill`)
  for (let admitted = 0; admitted <= 3 * max && burst.roomFor(probe) > 0; ) {
    const count = Math.min(8, burst.roomFor(probe))
    const replies = await Promise.all(Array.from({ length: count }, () => probe.send()))
    admitted += replies.filter(probe.admitted).length
    const refusal = replies.find((reply) => !probe.admitted(reply))
    if (!refusal) continue
    burst.refusal = refusal
    const elapsed = Math.max(...replies.map(({ receivedAt }) => receivedAt)) - empty.sentAt
    return { admitted, refill: refillWithin(burst.budget, elapsed) + 1, refusal }
  }
  throw new Skip('The kit could not empty the bucket.', 'circumstance')
}

export const refillCheck = defineChecks(
  {
    id: 'limits.refill',
    rule: 'An empty bucket gains max in a window, and no more, until it holds its burst.',
    needs: 'algorithm: bucket',
  },
  buckets,
  async (run, subject) => {
    const { limit } = subject
    const { pacer } = run.client
    assertHasTimeFor(run, limit)
    const probe = await probeFor(run, limit, keyOf(run, subject))
    await pacer.idle([probe.demand])
    const burst = new Burst(run, pacer.budgetOf(limit, probe.key), [probe])
    await burst.drain()
    if (!burst.refusal) throw new Skip('The kit could not empty the bucket.', 'circumstance')

    const { max, span, windowMs } = burst.budget
    // Some buckets are filled all at once, each window. That can explain one of these two, and not both.
    const [first, second] = [await drawAfter(run, burst, 1 / 4), await drawAfter(run, burst, 1 / 4)]
    const isTooFast = [first, second].every(({ admitted, refill }) => admitted > refill)
    const early = `${first.admitted}, and then ${second.admitted}`
    demand(!isTooFast, `at most ${second.refill} to pass after ${inSeconds(windowMs / 4)}`, second.refusal, early)

    const { admitted, refusal } = await drawAfter(run, burst, span / windowMs)
    demand(
      admitted >= max,
      `${max} to pass, ${inSeconds(span)} after the bucket was empty`,
      refusal,
      `a refusal after ${admitted}`,
    )
    return `${admitted} passed after ${inSeconds(span)}.`
  },
)
