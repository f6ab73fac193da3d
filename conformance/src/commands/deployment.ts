import { setTimeout as sleep } from 'node:timers/promises'
import type { Address } from '../config/address.js'
import type { Terms } from '../config/terms.js'
import type { Report } from '../reports/report.js'
import { type Difference, differencesFromPublished } from '../setup/differences.js'
import { fetchPublished, isInconclusive, type Publication, SHORT_TIMEOUT } from '../setup/published.js'

/** How what a server publishes compares with the contract of the run. */
export interface Deployment extends Publication {
  differences: Difference[]
}

const FIRST_PAUSE = 250
const LONGEST_PAUSE = 5000

export const isDeployed = ({ document, differences }: Deployment): boolean =>
  document !== undefined && differences.length === 0

export function standingOf(deployment: Deployment): Report['published'] {
  if (deployment.document) return deployment.differences.length > 0 ? 'different' : 'same'
  return isInconclusive(deployment) ? 'unknown' : 'none'
}

/** Of a target's instances, one with another version comes first, and then one that shows none. */
export async function findDeployment(
  { urls, headers, timeoutMs }: Address,
  { source, contract }: Terms,
  signal: AbortSignal,
): Promise<Deployment> {
  const deployments = await Promise.all(
    urls.map(async (url): Promise<Deployment> => {
      const publication = await fetchPublished(url, headers, Math.min(timeoutMs, SHORT_TIMEOUT), signal)
      const { document } = publication
      const differences = document ? differencesFromPublished(source.value, contract.origin?.document, document) : []
      return { ...publication, differences }
    }),
  )
  const differing = deployments.find(({ differences }) => differences.length > 0)
  return differing ?? deployments.find((deployment) => !isDeployed(deployment)) ?? (deployments[0] as Deployment)
}

/**
 * Looks until every instance publishes the contract or the time is up, and gives what it saw last. No answer ends the
 * wait early, since a gateway may say 404 as well as 503 while a deploy is under way.
 */
export async function awaitDeployment(
  look: () => Promise<Deployment>,
  milliseconds: number,
  signal: AbortSignal,
  onWait: (seen: Deployment) => void,
): Promise<Deployment> {
  const deadline = performance.now() + milliseconds
  for (let pause = FIRST_PAUSE; ; pause = Math.min(pause * 1.5, LONGEST_PAUSE)) {
    const seen = await look()
    const left = deadline - performance.now()
    if (isDeployed(seen) || left <= 0) return seen
    onWait(seen)
    await sleep(Math.min(pause, left), undefined, { signal })
  }
}
