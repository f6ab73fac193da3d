import { exec } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { startPgBouncer } from '../../scripts/lib/pgbouncer.js'
import { eventually } from '../../scripts/lib/wait.js'
import { atExit } from '../lib/cleanup.js'
import { AMPLE, idOf, keysOf } from '../lib/seed.js'
import type { Deployment } from './deployment.js'
import type { Observation } from './evidence.js'
import { type Load, purchase } from './load.js'
import { ANSWER_WITHIN_MS } from './service-judges.js'
import { countOutcomes } from './verdict.js'

export interface Stage {
  deployment: Deployment
  load: Load
  /** How long a fault lasts. */
  faultMs: number
}

export interface Fault {
  /** Runs before the load starts. */
  prepare?(deployment: Deployment): Promise<void>
  inflict(stage: Stage): Promise<void>
  /** The outcomes that show that it hit some call. */
  causes: string[]
}

// The cluster's own start and stop would block the clients, which run in this process.
const shell = promisify(exec)

/** Starts slow paid calls, one of them inside its transaction, and resolves once all have their holds. */
export async function startSlowCalls(
  deployment: Deployment,
  instance: number,
  workMs: number,
): Promise<{ ended: Promise<Observation[]> }> {
  const account = await deployment.addAccount(AMPLE)
  const attempts = keysOf(account, 1).map((key, index) => (index ? purchase(key, workMs) : purchase(key, 0, workMs)))
  const ended = Promise.all(attempts.map((attempt) => deployment.call(attempt, instance)))
  const areHeld = async (): Promise<boolean> =>
    (await deployment.sql`select from lintel.holds where account_id = ${idOf('account', account)}`).count ===
    attempts.length
  if (await eventually(areHeld, workMs)) return { ended }
  throw new Error(
    `The slow paid calls on instance ${instance} were never all running at once: ${countOutcomes(await ended)}.`,
  )
}

async function kill({ deployment }: Stage): Promise<void> {
  await startSlowCalls(deployment, 1, 2000)
  await deployment.signal(1, 'SIGKILL')
  await deployment.launch(1)
}

async function terminate({ deployment }: Stage): Promise<void> {
  const { ended } = await startSlowCalls(deployment, 2, 1000)
  await deployment.signal(2, 'SIGTERM')
  for (const call of await ended) call.mustDrain = true
  await deployment.launch(2)
}

/** `takeAway` makes the database unavailable, and gives the function that brings it back. */
async function interrupt(
  { deployment, faultMs }: Stage,
  takeAway: () => Promise<() => unknown>,
  { forgetsWindows = false, atLeastMs = 0 } = {},
): Promise<void> {
  // These outlast a short outage, and then find that their hold or their connection is gone.
  const { ended } = await startSlowCalls(deployment, 0, 2500)
  const from = performance.now()
  const restore = await takeAway()
  const downAt = performance.now()
  await sleep(Math.max(faultMs, atLeastMs))
  const restoringAt = performance.now()
  await restore()
  deployment.outages.push({ from, downAt, restoringAt, until: performance.now(), forgetsWindows })
  await ended
}

function stop(stage: Stage): Promise<void> {
  const { commands } = stage.deployment.cluster
  return interrupt(stage, async () => {
    await shell(commands.stop)
    return () => shell(commands.start)
  })
}

function crash(stage: Stage): Promise<void> {
  const { cluster } = stage.deployment
  const takeAway = async (): Promise<() => unknown> => {
    cluster.stop('immediate')
    return () => shell(cluster.commands.start)
  }
  return interrupt(stage, takeAway, { forgetsWindows: true })
}

function signalEach(ids: number[], signal: NodeJS.Signals): void {
  for (const id of ids) {
    try {
      process.kill(id, signal)
    } catch (error) {
      // A backend may have ended since it was listed.
      if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error
    }
  }
}

function freeze(stage: Stage): Promise<void> {
  const { cluster } = stage.deployment
  const takeAway = async (): Promise<() => unknown> => {
    // The postmaster goes first, so that the second listing is complete.
    signalEach(cluster.processIds().slice(0, 1), 'SIGSTOP')
    const frozen = cluster.processIds()
    const thaw = (): void => signalEach(frozen.splice(0), 'SIGCONT')
    atExit(thaw)
    signalEach(frozen, 'SIGSTOP')
    return thaw
  }
  // A shorter freeze could not show that an answer came late.
  return interrupt(stage, takeAway, { atLeastMs: ANSWER_WITHIN_MS + 500 })
}

async function disconnect({ load, faultMs }: Stage): Promise<void> {
  load.hangsUp = true
  await sleep(faultMs)
  load.hangsUp = false
}

async function moveBehindPooler(deployment: Deployment): Promise<void> {
  const pooler = await startPgBouncer(deployment.directUrl)
  atExit(pooler.remove)
  await Promise.all(deployment.instances.map((instance) => deployment.signal(instance, 'SIGTERM')))
  await Promise.all(deployment.instances.map((instance) => deployment.launch(instance, pooler.url)))
}

/** In the order of a run. The instances stay behind the pooler afterwards. */
export const FAULTS: Record<string, Fault> = {
  kill: { inflict: kill, causes: ['no-answer'] },
  terminate: { inflict: terminate, causes: [] },
  disconnect: { inflict: disconnect, causes: ['hung-up'] },
  stop: { inflict: stop, causes: ['unavailable'] },
  crash: { inflict: crash, causes: ['unavailable'] },
  freeze: { inflict: freeze, causes: ['unavailable'] },
  pgbouncer: {
    prepare: moveBehindPooler,
    inflict: (stage) => disconnect(stage).then(() => crash(stage)),
    causes: ['hung-up', 'unavailable'],
  },
}
