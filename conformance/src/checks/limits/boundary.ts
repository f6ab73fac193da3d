import { isFixed } from '../../config/limit.js'
import { inSeconds } from '../../config/units.js'
import type { Budget } from '../../limits/budget.js'
import { defineChecks } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import { advise, declared, demand, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { waitToldBy } from '../../wire/sentences.js'
import { Burst, LARGEST_BURST } from './burst.js'
import { BadTiming, probesToDrain } from './experiment.js'
import { refusalOf } from './limit-check.js'
import { tryAgain } from './second-tries.js'
import { assertHasTimeFor, keyOf, type Subject, subjectsOf } from './subjects.js'

const POLLS = 20
/** How far into a window its budget is used. A sliding one would hold that use for as long into the next. */
const LATE = 0.4

/** A window began between these moments, and one request has passed in it. */
interface Turn {
  earliest: number
  latest: number
}

/** Each takes three windows, so a limit is tried on one plan. */
function fixedWindows(run: Run): Subject[] {
  const all = subjectsOf(run).filter(({ limit }) => isFixed(limit) && !limit.isQuota)
  declared(all.length > 0, 'a limit with period: minute or algorithm: fixed')
  const isInReach = ({ limit, key }: Subject): boolean =>
    key !== undefined && run.client.pacer.budgetOf(limit, key).max <= LARGEST_BURST
  return [...new Set(all.map(({ limit }) => limit))].map((limit) => {
    const own = all.filter((subject) => subject.limit === limit)
    return own.find(isInReach) ?? (own[0] as Subject)
  })
}

/** No clock is asked: the kit uses the budget up, and sees when it opens. */
async function findTurn(run: Run, budget: Budget, probes: Burst['probes'], trustsWait: boolean): Promise<Turn> {
  const { pacer } = run.client
  const { limit, max, windowMs, span } = budget
  const [probe] = probes
  const others = probes.flatMap(({ demand }) => pacer.chargesOf(demand).map(([other]) => other))
  await pacer.waitFor(others.filter((other) => other !== budget && !other.limit.isQuota).map((other) => [other, 0]))
  const burst = new Burst(run, budget, probes)
  await burst.drain()
  refusalOf(burst)
  // One at a time from here, so that nothing passes unseen after the last refusal.
  if (!(await burst.confirm(max + 1))) throw new BadTiming()
  const deadline = performance.now() + 2 * span
  for (let refusal = burst.refusal as Reply; performance.now() < deadline; ) {
    const told = trustsWait ? (waitToldBy(refusal) ?? 0) * 1000 : 0
    const pause = told > windowMs ? 0 : told - 2000
    await run.progress.wait(Math.max(pause, Math.min(windowMs / POLLS, told ? 500 : Infinity)), `${limit.name} to turn`)
    if (burst.roomFor(probe) < 1) throw new Skip('Another limit leaves no room to try it.', 'circumstance')
    const reply = await probe.send()
    if (probe.admitted(reply)) return { earliest: refusal.sentAt, latest: reply.receivedAt }
    refusal = reply
  }
  throw new Skip('The budget did not open again.', 'circumstance')
}

async function drainAt(run: Run, moment: number, budget: Budget, probes: Burst['probes']): Promise<Burst> {
  await run.progress.wait(moment - performance.now(), `the right moment in a window of ${budget.limit.name}`)
  const burst = new Burst(run, budget, probes)
  await burst.drain()
  return burst
}

async function straddle(run: Run, budget: Budget, probes: Burst['probes'], turn: Turn): Promise<string> {
  const { limit, max, windowMs } = budget
  // For servers whose timers or expiries are a little off.
  const margin = Math.min(1000, windowMs / 10)
  const late = await drainAt(run, turn.earliest + LATE * windowMs, budget, probes)
  const [passed, refusal] = [late.admitted + 1, late.refusal ?? late.firstRefusal]
  demand(passed >= max || !refusal, `${max} to pass in a new window`, refusal, `a refusal after ${passed}`)
  if (late.startedAt + late.elapsed > turn.earliest + windowMs - margin) throw new BadTiming()
  demand(passed <= max, `exactly ${max} to pass in one window`, late.lastAdmitted, `${passed} passed`)
  refusalOf(late)

  const early = await drainAt(run, turn.latest + windowMs + margin, budget, probes)
  const expected = `all ${max} to pass again once the window has turned, as it does not slide`
  demand(
    early.admitted >= max || !early.firstRefusal,
    expected,
    early.firstRefusal,
    `a refusal after ${early.admitted}`,
  )
  if (max === 1) throw new Skip('With a max of 1, the kit cannot tell a fixed window from a sliding one.', 'contract')
  // A sliding window would by now have freed only the one request that found the turn.
  if (early.passed.filter(({ receivedAt }) => receivedAt < late.startedAt + windowMs).length < 2) {
    throw new BadTiming()
  }
  const isOnTime = !limit.period || run.client.clock.resetBetween(limit.period, turn.earliest, turn.latest)
  const turnedAt = `it turned at ${run.client.clock.dateAt(turn.latest).toISOString()}, by the server's Date header`
  advise(isOnTime, `the budget to turn with the UTC ${limit.period}`, undefined, turnedAt)
  const pause = inSeconds(early.startedAt - late.startedAt - late.elapsed)
  return `Exactly ${max} passed in one window, and ${early.admitted} more ${pause} later in the next.`
}

export const boundaryCheck = defineChecks(
  {
    id: 'limits.boundary',
    rule: 'A minute or a fixed window admits exactly max, and all of it again at its boundary.',
    needs: 'period: minute, or algorithm: fixed',
  },
  fixedWindows,
  async (run, subject) => {
    const { limit } = subject
    assertHasTimeFor(run, limit)
    const probes = await probesToDrain(run, limit, keyOf(run, subject))
    const [{ key, tool }] = probes
    if (tool?.cost) throw new Skip(`${limit.name} selects no free tool that can be repeated.`, 'circumstance')
    const budget = run.client.pacer.budgetOf(limit, key)
    const trial = async (): Promise<string> => {
      for (let attempt = 1; ; attempt++) {
        try {
          return await straddle(run, budget, probes, await findTurn(run, budget, probes, attempt === 1))
        } catch (error) {
          if (!(error instanceof BadTiming) || attempt === (limit.windowMs > 10_000 ? 2 : 5)) throw error
        }
      }
    }
    return trial().catch(async (failure) => {
      await tryAgain(run, limit, failure, trial)
      throw failure
    })
  },
)
