import { everyLimitOf } from '../config/contract.js'
import { takesKeys } from '../config/target.js'
import { guessResources } from '../guess/resources.js'
import { limitsAdvertisedIn, standingIn } from '../limits/policy.js'
import type { Reply } from '../wire/http.js'
import { firstMessage, serverNameIn, succeeded } from '../wire/messages.js'
import type { Guesses } from './catalog.js'
import type { Run } from './run.js'

/** The most that this run can have sent when the server first tells its limits. */
const OWN_REQUESTS = 6
const LONGEST_RESET = 60_000

/** Where no contract has limits, paces the run by those of the RateLimit-Policy header. */
export function keepToAdvertisedLimits({ contract, client, progress, notes }: Run, opening: Reply): void {
  if (everyLimitOf(contract).length > 0) return
  const limits = new Map(limitsAdvertisedIn(opening).map((limit) => [limit.name, limit]))
  const { remaining, resetMs } = limits.size === 1 ? standingIn(opening) : {}
  for (const limit of limits.values()) {
    contract.limits.push(limit)
    notes.push(`The server advertises ${limit.max} requests in ${limit.window} (RateLimit-Policy).`)
    const budget = client.pacer.budgetOf(limit, undefined)
    // One more has followed the opening.
    const used = remaining === undefined ? OWN_REQUESTS : Math.max(0, budget.max - remaining) + 1
    const untilWhole = Math.min(resetMs ?? limit.windowMs, limit.windowMs)
    budget.add(used).at = performance.now() - (limit.windowMs - untilWhole)
    // An earlier run has used it, and this one would have had the time.
    if (used > OWN_REQUESTS && untilWhole <= LONGEST_RESET) progress.deadline += untilWhole
  }
}

/** Fills the empty contract of a server that has none with what the server shows, and what its tools suggest. */
export async function survey(run: Run, opening: Reply): Promise<Guesses> {
  const { contract, target, client } = run
  contract.name = serverNameIn(opening) ?? new URL(target.url).hostname
  if (takesKeys(target)) {
    const keyless = await client.send({ body: firstMessage(client.revision) })
    contract.auth.anonymous = succeeded(keyless)
    contract.http.oauth = /resource_metadata=/.test(keyless.headers['www-authenticate'] ?? '')
  }
  const { resources, ids } = guessResources(run.listing)
  contract.resources = resources
  return { ids, trustsNames: Boolean(target.allow.writes) }
}
