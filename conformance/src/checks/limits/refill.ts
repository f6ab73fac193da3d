import { inSeconds } from '../../config/units.js'
import { refillWithin } from '../../limits/bounds.js'
import { defineChecks } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import { declared, demand, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { Burst } from './burst.js'
import { probeFor } from './probes.js'
import { assertHasTimeFor, keyOf, type Subject, subjectsOf } from './subjects.js'

/** How often the bucket is emptied while its rate is measured. */
const DRAWS = 16
/** Time enough for a wrong rate to stand out from the noise of a busy machine. */
const STEADY_TIME = 4000
const LARGEST_WAVE = 8

interface Draught {
  admitted: number
  lastAdmitted?: Reply
  refusal: Reply
  endedAt: number
}

function buckets(run: Run): Subject[] {
  const subjects = subjectsOf(run).filter(({ limit }) => limit.algorithm === 'bucket' && !limit.isQuota)
  declared(subjects.length > 0, 'a limit with algorithm: bucket')
  return subjects
}

/** Waits this long after the bucket was empty, then empties it again. */
async function drawAfter(run: Run, burst: Burst, pause: number): Promise<Draught> {
  const { limit, max } = burst.budget
  const [probe] = burst.probes
  const empty = burst.refusal as Reply
  await run.progress.wait(empty.receivedAt + pause - performance.now(), `${limit.name} to refill`)
  const passed: Reply[] = []
  while (passed.length <= 3 * max && burst.roomFor(probe) > 0) {
    // Few at first, as refused calls may count under other limits.
    const count = Math.min(passed.length + 1, LARGEST_WAVE, burst.roomFor(probe))
    const replies = await Promise.all(Array.from({ length: count }, () => probe.send()))
    passed.push(...replies.filter(probe.admitted))
    const refusal = replies.find((reply) => !probe.admitted(reply))
    if (!refusal) continue
    burst.refusal = refusal
    return { admitted: passed.length, lastAdmitted: passed.at(-1), refusal, endedAt: performance.now() }
  }
  throw new Skip('The kit could not empty the bucket.', 'circumstance')
}

/** Some buckets are filled in steps, and so may be one step ahead of their rate. Two draws may have shared it. */
function largestStep(draughts: Draught[], rate: number): number {
  const pairs = draughts.map(({ admitted }, at) => admitted + (draughts[at + 1]?.admitted ?? 0))
  return Math.min(rate, Math.max(...pairs))
}

/** Keeps the bucket from overflowing, so that all that it gains shows. */
async function demandNoFaster(run: Run, burst: Burst): Promise<void> {
  const { limit, rate, windowMs } = burst.budget
  const duration = Math.max(windowMs / 2, Math.min(STEADY_TIME, 4 * windowMs))
  const { sentAt: emptyAt } = burst.refusal as Reply
  const draughts: Draught[] = []
  let elapsed = 0
  while (elapsed < duration) {
    const draught = await drawAfter(run, burst, duration / DRAWS)
    draughts.push(draught)
    elapsed = draught.endedAt - emptyAt
  }
  const total = draughts.reduce((sum, { admitted }) => sum + admitted, 0)
  const due = refillWithin(burst.budget, elapsed)
  demand(
    total <= due + largestStep(draughts, rate),
    `a refill of ${rate} per ${limit.window}, which is at most ${due} in ${inSeconds(elapsed)}`,
    draughts.findLast(({ lastAdmitted }) => lastAdmitted)?.lastAdmitted,
    `${total} passed in that time, after the bucket was empty`,
  )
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

    await demandNoFaster(run, burst)

    const { max, span } = burst.budget
    const { admitted, refusal } = await drawAfter(run, burst, span)
    demand(
      admitted >= max,
      `${max} to pass, ${inSeconds(span)} after the bucket was empty`,
      refusal,
      `a refusal after ${admitted}, so the bucket refills too slowly, holds too little, or is charged for refused calls`,
    )
    return `${admitted} passed after ${inSeconds(span)}.`
  },
)
