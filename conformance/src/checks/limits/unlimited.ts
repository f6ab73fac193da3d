import { countsNewKeys, countsTraffic, maxFor, selects } from '../../config/limit.js'
import type { Key } from '../../config/target.js'
import { hasFreshKeys } from '../../config/target.js'
import { inSeconds } from '../../config/units.js'
import { isObject } from '../../json.js'
import { mostAdmitted } from '../../limits/bounds.js'
import { Budget } from '../../limits/budget.js'
import type { Demand } from '../../limits/pacer.js'
import { soundsThrottled } from '../../limits/throttling.js'
import { defineChecks } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import { advise, declared, demand, orSkip, Skip } from '../../verdict.js'
import { Burst, LARGEST_BURST } from './burst.js'
import { timeToDrain } from './pace.js'
import { probeFor, repeatableTools } from './probes.js'
import { assertHasTimeFor, keyOf, liveKeys, type Subject } from './subjects.js'

function unlimitedSubjects(run: Run): Subject[] {
  const { limits, plans = [] } = run.contract
  declared(limits.length > 0, 'limits')
  return limits.flatMap((limit) => {
    if (!isObject(limit.max) || countsNewKeys(limit) || numbersOf({ limit }).length === 0) return []
    const named = new Set([...plans, ...Object.keys(limit.max), ...liveKeys(run).flatMap(({ plan }) => plan ?? [])])
    const keyWith = (plan: string): Key | undefined => liveKeys(run).find((key) => key.plan === plan)
    return [...named]
      .filter((plan) => maxFor(limit, plan) === Infinity)
      .map((plan) => ({ name: `${limit.name}/${plan}`, limit, plan, key: keyWith(plan) }))
  })
}

/** The numbers of the other plans, largest first. */
function numbersOf({ limit }: Pick<Subject, 'limit'>): number[] {
  const numbers = Object.values(limit.max).filter((max) => typeof max === 'number')
  return numbers.sort((a, b) => b - a)
}

/** The largest of them that the plan's own limits let the key pass. It sends nothing, as a quota may be scarce. */
async function largestInReach(run: Run, subject: Subject, key: Key): Promise<number> {
  const { limit } = subject
  const { pacer } = run.client
  const selected = repeatableTools(run, (tool) => selects(limit, tool)).map(({ name }) => [name])
  const demands = (countsTraffic(limit) ? [[]] : selected).map((tools): Demand => ({ key, messages: 1, tools }))
  const roomIn = (budget: Budget): number => {
    if (budget.limit.isQuota) return pacer.allowanceOf(budget, 'burst') - budget.used
    return limit.isQuota ? Infinity : budget.max
  }
  for (const max of numbersOf(subject).filter((max) => max <= LARGEST_BURST)) {
    const roomy = demands.find((demand) => pacer.chargesOf(demand).every(([budget]) => roomIn(budget) > max))
    if (roomy && !((await orSkip(() => timeToDrain(run, limit, [roomy], max + 1))) instanceof Skip)) return max
  }
  throw new Skip("The plan's other limits leave no room to pass another plan's number.", 'circumstance')
}

export const unlimitedCheck = defineChecks(
  {
    id: 'limits.unlimited',
    rule: "A plan that a limit gives no number is not held to another plan's.",
    needs: 'a max by plan; a key of a plan without a number',
  },
  unlimitedSubjects,
  async (run, subject) => {
    const { limit, plan } = subject
    const { pacer } = run.client
    if (!subject.key) throw new Skip(`Needs a primary or other key with plan: ${plan}.`, 'circumstance')
    assertHasTimeFor(run, limit)
    const max = await largestInReach(run, subject, subject.key)
    const probe = await probeFor(run, limit, keyOf(run, subject))
    if (probe.tool?.cost) throw new Skip(`${limit.name} selects no free tool that can be repeated.`, 'circumstance')
    await pacer.idle([probe.demand])
    const burst = new Burst(run, new Budget(limit, max), [probe])
    await burst.drain()

    const { admitted, elapsed, firstRefusal: refusal } = burst
    if (refusal && probe.tool?.kind === 'acting' && !soundsThrottled(refusal, run.contract)) {
      throw new Skip('The tool refuses to be repeated, perhaps by some rule of its own.', 'circumstance', refusal)
    }
    const [expected, received] = [`no refusal on the plan ${plan}`, `a refusal after ${admitted}`]
    // Only a setup hook vouches that nothing used the plan's own quotas before this run.
    const inDoubt = !hasFreshKeys(run.target) && pacer.chargesOf(probe.demand).some(([other]) => other.limit.isQuota)
    demand(!refusal || inDoubt, expected, refusal, received)
    advise(!refusal, `${expected}, unless another quota was used before this run`, refusal, received)
    const passed = numbersOf(subject).find((number) => admitted > mostAdmitted(limit, number, elapsed))
    if (passed !== undefined) return `${admitted} passed, which a max of ${passed} would not allow.`
    throw new Skip(
      `${admitted} passed in ${inSeconds(elapsed)}, which another plan's number allows too.`,
      'circumstance',
    )
  },
)
