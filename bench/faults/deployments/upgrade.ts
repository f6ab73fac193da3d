import { setTimeout as sleep } from 'node:timers/promises'
import { assertSucceeded, runCli, successorOf } from '../builds.js'
import type { Deployment } from '../deployment.js'
import { type Stage, startSlowCalls } from '../faults.js'
import { readBilling } from '../limits/billing.js'
import { BILLING_JUDGES } from '../limits/price-judges.js'
import type { Project } from '../projects.js'
import { type Pace, runTrial } from '../trial.js'
import { EXERCISED, type Finding, judge, unless, type Violation } from '../verdict.js'

/** For calls that the load balancer has already sent on their way. */
const DEREGISTRATION_MS = 200
const SLOW_CALL_MS = 2000

/** Stops an instance as a deployment does, while paid calls are running on it. */
export async function retire(deployment: Deployment, instance: number): Promise<void> {
  const { ended } = await startSlowCalls(deployment, instance, SLOW_CALL_MS)
  deployment.withdraw(instance)
  await sleep(DEREGISTRATION_MS)
  await deployment.signal(instance, 'SIGTERM')
  for (const call of await ended) call.mustDrain = true
}

function launchOld(deployment: Deployment, instance: number, who: string): Promise<Violation[]> {
  const invariant = 'an old instance restarts after a migration that it can work with'
  return deployment.launch(instance).then(
    () => [],
    (error: Error) => [{ invariant, detail: `${who}: ${error.message.trim()}` }],
  )
}

/** `project` plays the old instance of the next upgrade. */
async function restartAfterSuccessor(deployment: Deployment, project: Project): Promise<Violation[]> {
  const successor = { ...project, ...successorOf(project) }
  const applied = assertSucceeded(await runCli(successor, ['migrate'], { DATABASE_URL: deployment.directUrl }))
  await deployment.signal(0, 'SIGTERM')
  return [
    ...unless(applied.includes('9999'), EXERCISED, 'the successor applied no migration'),
    ...(await launchOld(deployment, 0, 'the commit under test, after its successor')),
  ]
}

/** Replaces the release's two instances by those of `project` under load. In between, the second one restarts. */
export async function upgrade(deployment: Deployment, project: Project, pace: Pace): Promise<Finding> {
  const released = deployment.project
  let refusals: Violation[] = []
  async function inflict({ faultMs }: Stage): Promise<void> {
    await retire(deployment, 0)
    deployment.project = project
    await deployment.launch(0)
    await sleep(faultMs)

    await retire(deployment, 1)
    deployment.project = released
    refusals = await launchOld(deployment, 1, 'the release')
    if (refusals.length === 0) await retire(deployment, 1)

    deployment.project = project
    await deployment.launch(1)
  }
  const { summary, violations } = await runTrial(deployment, { inflict, causes: [] }, pace)

  const { observations, departures } = deployment
  const lost = observations.filter(({ status }) => status === null)
  const migratedAt = departures[0]?.goneAt as number
  const [firstNew] = observations.filter(({ instance, sentAt }) => instance === 0 && sentAt > migratedAt)
  const isMixed = observations.some(
    ({ instance, tool, outcome, sentAt, endedAt }) =>
      instance === 1 &&
      tool === 'buy_note' &&
      outcome === 'ok' &&
      sentAt > (firstNew?.sentAt as number) &&
      endedAt < (departures[1]?.at as number),
  )
  violations.push(
    ...unless(lost.length === 0, 'an upgrade loses no call', `${lost.length} calls got no answer`),
    ...unless(isMixed, EXERCISED, 'the release completed no paid call beside a new instance'),
    ...refusals,
    ...judge(await readBilling(deployment), BILLING_JUDGES),
    ...(await restartAfterSuccessor(deployment, project)),
  )
  return { summary, violations }
}
