// Two promises that nothing is refused, which the kit shows by passing a number.
import {
  capacityFor,
  countsNewKeys,
  countsTraffic,
  isMetered,
  type Limit,
  plansNamedBy,
  selects,
} from '../../config/limit.js'
import { hasFreshKeys, type Key } from '../../config/target.js'
import { inSeconds } from '../../config/units.js'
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
import { assertHasTimeFor, keyOf, type Subject, subjectsFor } from './subjects.js'

/** What the plans get whose number the kit can reach, largest first. */
function budgetsOfPlans(limit: Limit): Budget[] {
  const plans = plansNamedBy(limit).filter((plan) => isMetered(limit, plan))
  return plans
    .map((plan) => new Budget(limit, plan))
    .filter(({ max }) => max <= LARGEST_BURST)
    .sort((a, b) => b.max - a.max)
}

/** The first of them that the key's own limits let it pass. It sends nothing, as a quota may be scarce. */
async function firstInReach(run: Run, limit: Limit, key: Key, budgets: Budget[]): Promise<Budget> {
  const { pacer } = run.client
  const selected = repeatableTools(run, (tool) => selects(limit, tool)).map(({ name }) => [name])
  const demands = (countsTraffic(limit) ? [[]] : selected).map((tools): Demand => ({ key, messages: 1, tools }))
  const roomIn = (budget: Budget): number => {
    if (budget.limit.isQuota) return pacer.allowanceOf(budget, 'burst') - budget.used
    return limit.isQuota ? Infinity : budget.max
  }
  for (const budget of budgets.filter(({ max }) => max <= LARGEST_BURST)) {
    const { max } = budget
    const roomy = demands.find((demand) => pacer.chargesOf(demand).every(([other]) => roomIn(other) > max))
    if (roomy && !((await orSkip(() => timeToDrain(run, limit, [roomy], max + 1))) instanceof Skip)) return budget
  }
  throw new Skip("The key's other limits leave no room to pass that number.", 'circumstance')
}

/** Sends more than one of the budgets holds, and gives the first of them that would have refused. */
async function goBeyond(run: Run, subject: Subject, budgets: Budget[], expected: string): Promise<string> {
  const { limit, plan, key } = subject
  const { pacer, clock } = run.client
  if (!key) throw new Skip(`Needs a key with plan: ${plan}, in keys.byPlan.`, 'circumstance')
  assertHasTimeFor(run, limit)
  const budget = await firstInReach(run, limit, key, budgets)
  const probe = await probeFor(run, limit, keyOf(run, subject))
  if (probe.tool?.cost) throw new Skip(`${limit.name} selects no free tool that can be repeated.`, 'circumstance')
  await pacer.idle([probe.demand])
  const burst = new Burst(run, budget, [probe])
  await burst.drain()

  const { admitted, elapsed, startedAt, firstRefusal: refusal } = burst
  if (refusal && probe.tool?.kind === 'acting' && !soundsThrottled(refusal, run.contract)) {
    throw new Skip('The tool refuses to be repeated, perhaps by some rule of its own.', 'circumstance', refusal)
  }
  const received = `a refusal after ${admitted}`
  // Only a setup hook vouches that nothing used the plan's own quotas before this run.
  const inDoubt = !hasFreshKeys(run.target) && pacer.chargesOf(probe.demand).some(([other]) => other.limit.isQuota)
  demand(!refusal || inDoubt, expected, refusal, received)
  advise(!refusal, `${expected}, unless another quota was used before this run`, refusal, received)
  const mayReset = clock.resetBetween(limit.period, startedAt, startedAt + elapsed) !== undefined
  const passed = budgets.find((one) => admitted > mostAdmitted(one, elapsed, mayReset))
  if (passed) return `${admitted} passed, which a max of ${passed.max} would not allow.`
  throw new Skip(`${admitted} passed in ${inSeconds(elapsed)}, which that number allows too.`, 'circumstance')
}

export const unlimitedCheck = defineChecks(
  {
    id: 'limits.unlimited',
    rule: "A plan that a limit gives no number, or one beyond the kit's reach, is not held to another plan's.",
    needs: 'a max by plan; a key of such a plan',
  },
  (run) => {
    const { limits } = run.contract
    declared(limits.length > 0, 'limits')
    return limits
      .filter((limit) => !countsNewKeys(limit) && budgetsOfPlans(limit).length > 0)
      .flatMap((limit) => subjectsFor(run, limit))
      .filter(({ limit, plan }) => capacityFor(limit, plan) > LARGEST_BURST)
  },
  (run, subject) => goBeyond(run, subject, budgetsOfPlans(subject.limit), `no refusal on the plan ${subject.plan}`),
)

export const unenforcedCheck = defineChecks(
  {
    id: 'limits.unenforced',
    rule: 'A limit with enforce: false admits more than its max.',
    needs: 'enforce: false',
  },
  (run) => {
    const { unenforced } = run.contract
    declared(unenforced.length > 0, 'a limit with enforce: false')
    // One plan shows it, so the kit takes the smallest number for which it has a key.
    return unenforced.flatMap((limit) => {
      const sizeOf = ({ plan }: Subject): number => capacityFor(limit, plan)
      const numbered = subjectsFor(run, limit).filter((subject) => sizeOf(subject) < Infinity)
      const bySize = numbered.sort((a, b) => sizeOf(a) - sizeOf(b))
      return bySize.find(({ key }) => key) ?? bySize.slice(0, 1)
    })
  },
  (run, subject) => {
    const { limit, plan } = subject
    return goBeyond(run, subject, [new Budget(limit, plan)], `no refusal, as ${limit.name} is not enforced`)
  },
)
