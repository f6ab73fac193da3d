import type { Limit } from '../../config/limit.js'
import { inSeconds } from '../../config/units.js'
import { type Check, defineChecks, perRun } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import { orSkip, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import type { Burst } from './burst.js'
import { experiment, type Findings, findingsOf } from './experiment.js'
import { tryAgain } from './second-tries.js'
import { type Subject, subjectsOf } from './subjects.js'

function doubt({ contract }: Run, name: string): string | undefined {
  const isAdvertised = contract.limits.some((limit) => limit.name === name && limit.isAdvertised)
  return isAdvertised
    ? 'The limit is only in the RateLimit-Policy header. In a contract, this is a failure.'
    : undefined
}

const redrains = perRun(() => new Map<string, Promise<Findings>[]>())

/** The checks of one limit share their second tries, as they do the first. */
function drainAgain(
  run: Run,
  subject: Subject,
  failure: unknown,
  judge: (findings: Findings) => unknown,
): Promise<void> {
  const drains = redrains(run).get(subject.name) ?? []
  redrains(run).set(subject.name, drains)
  return tryAgain(run, subject.limit, failure, async (retry) => {
    drains[retry] ??= experiment(run, subject)
    const findings = await drains[retry]
    judge(findings)
    // So it is with a window that is longer than declared, whose room varies with what the kit did before.
    if (findings.recovery?.admitted === false) throw new Skip('It did not recover.', 'circumstance')
  })
}

/** A check that reads what the drain of each limit showed. */
export function limitCheck(
  description: Omit<Check, 'trials'>,
  judge: (findings: Findings, limit: Limit, run: Run) => string | undefined,
  applies: (limit: Limit, run: Run) => boolean = () => true,
  onSkip?: (run: Run, subject: Subject) => Promise<unknown>,
): Check {
  return defineChecks(
    { needs: 'limits', doubt, ...description },
    (run) => subjectsOf(run).filter(({ limit }) => applies(limit, run)),
    async (run, subject) => {
      const judgeOn = (findings: Findings): string | undefined => judge(findings, subject.limit, run)
      const verdict = await orSkip(async () => judgeOn(await findingsOf(run, subject))).catch(async (failure) => {
        await drainAgain(run, subject, failure, judgeOn)
        throw failure
      })
      if (!(verdict instanceof Skip)) return verdict
      await onSkip?.(run, subject)
      // The primary account's plan is checked in full. A deployment need not have as many keys on every other.
      const optional = verdict.cure === 'key' && subject.plan && (run.target.key.plan ?? subject.plan) !== subject.plan
      throw optional ? new Skip(verdict.message, 'circumstance', verdict.reply) : verdict
    },
  )
}

/** Skips, and says why, if the burst met none. */
export function refusalOf(burst: Burst): Reply {
  const refusal = burst.refusal ?? burst.firstRefusal
  if (refusal) return refusal
  const { admitted, elapsed, ceiling, budget, probes } = burst
  if (admitted > ceiling) throw new Skip('The server never refused.', 'circumstance')
  if (!burst.inOneWindow) {
    throw new Skip(`The burst was too slow to tell: ${admitted} requests took ${inSeconds(elapsed)}.`, 'circumstance')
  }
  const hindrance = `The kit had room for ${admitted} requests, and a refusal is only due after ${ceiling}.`
  if (probes[0].tool?.cost) throw new Skip(`${hindrance} Needs a larger allow.spend.`, 'allow')
  if (budget.limit.per !== 'key') throw new Skip(`${hindrance} Needs more keys of the ${budget.limit.per}.`, 'key')
  throw new Skip(`${hindrance} Another limit is in the way; declaring the algorithm may help.`, 'contract')
}
