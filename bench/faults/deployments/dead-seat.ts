import { eventually } from '../../../scripts/lib/wait.js'
import type { Deployment } from '../deployment.js'
import { exportOf, fillPlaces } from '../limits/clientele.js'
import { FREED_WITHIN_MS, FREEING_JUDGES, freeingTimes, LEASE_MS } from '../limits/running-judges.js'
import { Site } from '../limits/site.js'
import { ALL_JUDGES } from '../limits/verdict.js'
import { EXERCISED, type Finding, judge, unless } from '../verdict.js'

const LIVE_CALL_MS = LEASE_MS + 4000
const HANG_UP_AFTER_MS = 2000
const ASK_EVERY_MS = 200

/**
 * Each of two instances runs all the exports that an account may have, and the second is killed. On the first, one
 * client hangs up. Both accounts keep asking for one more.
 */
export async function killSeatHolder(deployment: Deployment): Promise<Finding> {
  const live = await fillPlaces(deployment, [0, 0], LIVE_CALL_MS, HANG_UP_AFTER_MS)
  const liveSince = performance.now()
  const doomed = await fillPlaces(deployment, [1, 1], LIVE_CALL_MS)
  await deployment.signal(1, 'SIGKILL')

  const askUntilAdmitted = ({ key }: { key: number }): Promise<boolean> =>
    eventually(
      async () => (await deployment.call(exportOf(key, 0))).outcome === 'ok',
      FREED_WITHIN_MS + 2000,
      ASK_EVERY_MS,
    )
  const [isFreed] = await Promise.all([askUntilAdmitted(live), askUntilAdmitted(doomed), live.ended])

  const evidence = await new Site(deployment).gatherEvidence('due')
  const lastRefusal = evidence.observations.findLast(
    ({ key, outcome }) => key === live.key && outcome === 'too_many_running',
  )
  const keptMs = (lastRefusal?.sentAt ?? liveSince) - liveSince
  const freeings = freeingTimes(evidence.runs)
  const inSeconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`
  return {
    summary: `a place was free ${inSeconds(Math.max(...freeings))} after the kill; live calls kept theirs for ${inSeconds(keptMs)}`,
    violations: [
      ...judge(evidence, { ...ALL_JUDGES, ...FREEING_JUDGES }),
      ...unless(isFreed, 'no place leaks', 'the live calls ended, and their places were not given again'),
      ...unless(freeings.length > 0, EXERCISED, 'no export was killed'),
      ...unless(keptMs > LEASE_MS, EXERCISED, 'no rival was refused past the lease'),
    ],
  }
}
