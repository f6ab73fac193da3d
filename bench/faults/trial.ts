import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { eventually } from '../../scripts/lib/wait.js'
import { compileDefinition } from '../../src/compiler/compile.js'
import type { Definition } from '../../src/definition/definition.js'
import { reachMs } from '../../src/definition/limits.js'
import { AMPLE, keysOf, PROJECT } from '../lib/seed.js'
import { type HoldsUntil, readBooks } from './books.js'
import type { Deployment } from './deployment.js'
import type { Evidence, Limit, Observation } from './evidence.js'
import type { Fault } from './faults.js'
import { type Clientele, Load, NOTE_TAKERS, purchase } from './load.js'
import { OVERLAY } from './projects.js'
import { RECOVER_WITHIN_MS } from './service-judges.js'
import { countOutcomes, type Finding, JUDGES, judge, unexercised } from './verdict.js'

export interface Pace {
  faultMs: number
  /** Of undisturbed load, after the fault. */
  calmMs: number
  holdsUntil: HoldsUntil
}

const definition = compileDefinition(join(PROJECT, 'spec/bench'), { overlay: OVERLAY })
const DAY_MS = 24 * 60 * 60 * 1000
const WARM_PATIENCE_MS = 10_000
const firstDay = Math.floor(Date.now() / DAY_MS)

async function findUnrecovered(deployment: Deployment): Promise<number[]> {
  const keys = keysOf(await deployment.addAccount(AMPLE), 1)
  const recovered = await Promise.all(
    deployment.instances.map((instance) =>
      eventually(
        async () => (await deployment.call(purchase(keys[instance] as number, 0), instance)).outcome === 'ok',
        RECOVER_WITHIN_MS,
      ),
    ),
  )
  return deployment.instances.filter((instance) => !recovered[instance])
}

/** Inflicts one fault under load. The finding says only whether the two met what they should. */
export async function endure(
  deployment: Deployment,
  clientele: Clientele,
  fault: Fault,
  { faultMs, calmMs }: Pace,
): Promise<Finding & Pick<Evidence, 'unrecovered'>> {
  const earlier = deployment.observations.length
  const recent = (): Observation[] => deployment.observations.slice(earlier)
  await fault.prepare?.(deployment)
  const load = new Load(deployment)
  let unrecovered: number[]
  try {
    await clientele.join(load)
    await eventually(() => unexercised(recent(), clientele.meets).length === 0, WARM_PATIENCE_MS)
    await fault.inflict({ deployment, load, faultMs })
    unrecovered = await findUnrecovered(deployment)
    await sleep(calmMs)
  } finally {
    await load.stop()
  }
  const violations = unexercised(recent(), [...clientele.meets, ...fault.causes])
  return { summary: countOutcomes(recent()), violations, unrecovered }
}

export function holdLifetimeOf({ tools, credits }: Pick<Definition, 'tools' | 'credits'>): number {
  return (tools.buy_note?.timeoutMs as number) + (credits?.holdGraceMs as number)
}

/** On the benchmark's service. The verdict covers the whole run so far, since a crash could undo earlier work. */
export async function runTrial(deployment: Deployment, fault: Fault, pace: Pace): Promise<Finding> {
  const { summary, violations, unrecovered } = await endure(deployment, NOTE_TAKERS, fault, pace)
  const { observations, outages, departures, terms } = deployment
  const evidence: Evidence = {
    observations,
    outages,
    departures,
    terms,
    unrecovered,
    limits: definition.limits.map((limit) => ({ ...limit, windowMs: reachMs(limit.meter) })) as Limit[],
    books: await readBooks(deployment, holdLifetimeOf(definition), pace.holdsUntil),
    days: Math.floor(Date.now() / DAY_MS) - firstDay + 1,
  }
  return { summary, violations: [...judge(evidence, JUDGES), ...violations] }
}
