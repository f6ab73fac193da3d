import { randomInt, randomUUID } from 'node:crypto'
import { eventually } from '../../../scripts/lib/wait.js'
import { AMPLE, keysOf } from '../../lib/seed.js'
import type { Attempt } from '../client.js'
import type { Deployment } from '../deployment.js'
import type { Observation } from '../evidence.js'
import { type Clientele, purchase } from '../load.js'
import { readRuns } from './runs.js'

const START_PATIENCE_MS = 5000

export const exportOf = (key: number, prepareMs: number): Attempt => ({
  key,
  tool: 'export',
  args: { prepareMs },
  patienceMs: prepareMs + 15_000,
})

function rendering(key: number): Attempt {
  const price = { maxCredits: randomInt(1, 7), wants: randomInt(1, 7), insists: randomInt(2) === 1 }
  return {
    key,
    tool: 'render',
    args: { tag: randomUUID(), ...price, prepareMs: randomInt(80), commitMs: randomInt(40) },
  }
}

/** Fills a new account's places with two long exports, and resolves once both run. The second's client may hang up. */
export async function fillPlaces(
  deployment: Deployment,
  instances: [number, number],
  workMs: number,
  hangUpAfterMs?: number,
): Promise<{ key: number; ended: Promise<Observation[]> }> {
  const account = await deployment.addAccount(AMPLE)
  const [key] = keysOf(account, 1) as [number]
  // Only in the modern era does hanging up cancel a call.
  const calls = instances.map((instance, index) =>
    deployment.call(
      { ...exportOf(key, workMs), era: 'modern', hangUpAfterMs: index ? hangUpAfterMs : undefined },
      instance,
    ),
  )
  const areRunning = (): boolean =>
    readRuns(deployment).filter((run) => run.account === account).length === calls.length
  if (!(await eventually(areRunning, START_PATIENCE_MS))) throw new Error('The long exports never both began.')
  return { key, ended: Promise.all(calls) }
}

/** Each account's clients race for the last room under one limit. */
export const RIVALS: Clientele = {
  meets: [
    'ok',
    'rate_limited',
    'quota_exceeded',
    'too_many_running',
    'low_balance',
    'spending_limit',
    'over_max_credits',
  ],
  async join(load) {
    const calling = (tool: string) => (key: number) => load.send({ key, tool, args: {} })
    const exporting = (key: number): Promise<unknown> => load.send(exportOf(key, randomInt(250)))
    const paying = (key: number): Promise<unknown> =>
      load.send(randomInt(3) ? rendering(key) : purchase(key, randomInt(80)))
    const any = [calling('look'), calling('search'), exporting]

    await load.addClients(AMPLE, [0, 1, 2], calling('look'))
    await load.addClients(AMPLE, [0, 1, 2], calling('search'))
    await load.addClients(AMPLE, [0, 1, 2, 3], exporting)
    await load.addClients({ ...AMPLE, plan: 'tight' }, [0, 1, 2], async (key) => any[randomInt(any.length)]?.(key))
    await load.addClients(AMPLE, [0, 1], (key) => load.buyOnce(rendering(key)))
    // The first spends all of its allowance and then what it has bought. The second's limits leave most of its allowance.
    await load.addClients({ ...AMPLE, plan: 'tight', credits: 5 }, [0, 1, 2], paying)
    await load.addClients({ ...AMPLE, plan: 'capped', credits: 5 }, [0, 1, 2], paying)
  },
}
