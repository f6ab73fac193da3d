import { hasFreshKeys, takesKeys } from '../../config/target.js'
import { CutShort, Failure } from '../../verdict.js'
import { perRun } from '../check.js'
import type { Run } from '../run.js'

const IN_USE =
  'The keys are in use elsewhere, so this says nothing of the server. Give each job fixtures of its own with ' +
  'LINTEL_FIXTURES_TOKEN, or run one job at a time, as in a concurrency group.'

/** Other traffic takes from a budget, so another limit than the one in question may refuse. It cannot make one too large. */
const ON_BUDGETS = /^(limits\.(?!not-too-loose)|batch\.counting)/
const ON_HOLDINGS = /^(credits|scenarios)\./
/** What other checks expect of a balance or a resource while they do something else. A leak is never among them. */
const OF_HOLDINGS = /to be (unchanged|there still|spent)|\bcharged?\b/

/** What has shown that somebody else uses the run's keys, once something has. */
export const foreignUse = perRun((): { evidence?: string } => ({}))

/** Keys that were not made for this run may be another's too. */
export function mayShareKeys({ target }: Run): boolean {
  return takesKeys(target) && !hasFreshKeys(target)
}

/** The other job's teardown hook may give a quota back while this one drains it. */
function mayHaveBeenReset({ target, contract }: Run, id: string): boolean {
  const quotas = target.hooks.teardown ? contract.limits.filter(({ isQuota }) => isQuota) : []
  return quotas.some(({ name }) => `${id}/`.startsWith(`limits.not-too-loose:${name}/`))
}

/** What a second user of the keys would have disturbed to cause this verdict, if one could have. */
export function disturbanceBehind(run: Run, id: string, verdict: unknown): 'budgets' | 'holdings' | undefined {
  if (!(verdict instanceof Failure)) return undefined
  if (ON_BUDGETS.test(id) || mayHaveBeenReset(run, id)) return 'budgets'
  return ON_HOLDINGS.test(id) || OF_HOLDINGS.test(verdict.expected) ? 'holdings' : undefined
}

export function keysInUse(): CutShort {
  return new CutShort(IN_USE).among(IN_USE)
}
