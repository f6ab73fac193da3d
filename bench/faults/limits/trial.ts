import { setTimeout as sleep } from 'node:timers/promises'
import { AMPLE, accountOf, keysOf } from '../../lib/seed.js'
import { successorOf } from '../builds.js'
import { retire } from '../deployments/upgrade.js'
import { FAULTS, type Fault, type Stage } from '../faults.js'
import { endure, type Pace } from '../trial.js'
import { EXERCISED, type Finding, judge, unless } from '../verdict.js'
import { exportOf, fillPlaces, RIVALS } from './clientele.js'
import type { Site } from './site.js'
import { ALL_JUDGES } from './verdict.js'

/** From the start of the load, so that midnight falls in or near the fault. */
const MIDNIGHT_AFTER_MS = 2000
/** How long the load goes on in the new day, at the least. */
const NEW_DAY_MS = 1000
/** Long exports outlast a fault by this much, which covers a restart of Postgres. */
const OUTLAST_MS = 2000

/** Replaces the instances one at a time by those of a later Lintel. */
async function upgrade({ deployment }: Stage): Promise<void> {
  deployment.project = { ...deployment.project, ...successorOf(deployment.project) }
  for (const instance of deployment.instances) {
    await retire(deployment, instance)
    await deployment.launch(instance)
  }
}

const { pgbouncer, ...direct } = FAULTS

/** In the order of a run. */
export const LIMIT_FAULTS: Record<string, Fault> = Object.fromEntries(
  Object.entries({ ...direct, upgrade: { inflict: upgrade, causes: [] }, pgbouncer: pgbouncer as Fault }).map(
    ([name, fault]) => [`limits-${name}`, fault],
  ),
)

export const SHORT_LIMIT_STEPS = ['limits-kill', 'limits-crash']

/** Each instance is asked before and after, so that it has the old terms in memory and must answer by the new. */
async function changeTerms(site: Site, key: number, max: number): Promise<void> {
  const { deployment } = site
  const askEach = (): Promise<unknown> =>
    Promise.all(deployment.instances.map((instance) => deployment.call({ key, tool: 'ask', args: {} }, instance)))
  await askEach()
  await site.setLimit(accountOf(key), 'asks', max)
  await askEach()
}

/** Inflicts one fault around midnight, while long exports run, between two changes of an account's terms. */
export async function runLimitsTrial(site: Site, fault: Fault, pace: Pace): Promise<Finding> {
  const { deployment, clock } = site
  const [customer] = keysOf(await deployment.addAccount(AMPLE), 1) as [number]
  let newDay: Promise<void> | undefined
  async function prepare(): Promise<void> {
    await fault.prepare?.(deployment)
    await changeTerms(site, customer, 0)
    await clock.nearMidnight(MIDNIGHT_AFTER_MS)
    newDay = sleep(MIDNIGHT_AFTER_MS + NEW_DAY_MS)
  }
  async function inflict(stage: Stage): Promise<void> {
    const { load, faultMs } = stage
    load.addClient(customer, (key) => load.send({ key, tool: 'ask', args: {} }))
    const long = await fillPlaces(deployment, [1, 2], faultMs + OUTLAST_MS)
    load.addClient(long.key, (key) => load.send(exportOf(key, 0)))
    await fault.inflict(stage)
    await Promise.all([changeTerms(site, customer, 5000), long.ended, newDay])
  }

  const { summary, violations, unrecovered } = await endure(deployment, RIVALS, { ...fault, prepare, inflict }, pace)
  // It covers the whole run so far.
  const evidence = await site.gatherEvidence(pace.holdsUntil, unrecovered)
  const hasRenewed = evidence.ledger.some(({ kind, account }) => kind === 'expiry' && account > accountOf(customer))
  violations.push(...unless(hasRenewed, EXERCISED, 'no allowance was left at midnight'))
  return { summary, violations: [...judge(evidence, ALL_JUDGES), ...violations] }
}
