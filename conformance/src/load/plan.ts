import { SetupError } from '../config/document.js'
import type { Key } from '../config/target.js'
import type { JsonObject } from '../json.js'
import type { Budget } from '../limits/budget.js'
import type { Run } from '../run/run.js'
import { CutShort, orSkip, Skip } from '../verdict.js'
import { assertSameMix } from './baseline.js'
import { worded } from './effects.js'
import type { Lane } from './lane.js'
import { cannotCall, overdraws, type Share, sharesOf } from './mix.js'
import type { LoadOptions } from './options.js'
import { callsPlanned } from './pace.js'

export interface Part extends Share {
  /** Of all calls, from 0 to 1. */
  fraction: number
  lanes: Lane[]
}

/** Gets all that the load needs. A mistake in the options that only the server can show is a `SetupError`. */
export async function planLoad(run: Run, options: LoadOptions): Promise<Part[]> {
  const shares = await sharesOf(run, options)
  if (options.baseline) assertSameMix(options.baseline, shares)
  const total = shares.reduce((sum, { weight }) => sum + weight, 0)
  const inputs: Map<Key, JsonObject>[] = []
  for (const share of shares) inputs.push(await inputsFor(run, share))

  // Last, as a server may end a session while the kit waits for room to make ids.
  for (const key of run.target.keys.primary) {
    for (const url of run.target.urls) await run.client.sessions.live({ key, url })
  }
  const parts: Part[] = []
  for (const [index, share] of shares.entries()) {
    parts.push({ ...share, fraction: share.weight / total, lanes: await lanesFor(run, share, inputs[index] ?? []) })
  }
  assertSparesQuotas(run, parts, callsPlanned(options))
  return parts
}

/** Each user gets ids of their own. A key for which there are none sits the tool out. */
async function inputsFor(run: Run, { name, tool }: Share): Promise<Map<Key, JsonObject>> {
  const inputs = new Map<Key, JsonObject>()
  let obstacle: Skip | undefined
  for (const key of run.target.keys.primary) {
    const input = tool ? await orSkip(() => run.callerFor(key).resources.inputFor(tool)) : {}
    if (input instanceof CutShort) throw input
    if (input instanceof Skip) obstacle ??= input
    else inputs.set(key, tool ? worded(tool, input) : input)
  }
  if (obstacle && inputs.size === 0) throw cannotCall(name, obstacle.message)
  if (obstacle) run.notes.push(`Only some keys call ${name}. For the others: ${obstacle.message}`)
  return inputs
}

async function lanesFor(run: Run, { tool }: Share, inputs: Iterable<[Key, JsonObject]>): Promise<Lane[]> {
  const { pacer, sessions } = run.client
  const lanes: Lane[] = []
  for (const [key, input] of inputs) {
    const budgets = pacer.chargesOf({ key, messages: 1, tools: tool ? [tool.name] : [] }).map(([budget]) => budget)
    for (const url of run.target.urls)
      lanes.push({ key, url, input, budgets, session: await sessions.shared({ key, url }) })
  }
  return lanes
}

function assertSparesQuotas(run: Run, parts: Part[], calls: number): void {
  const drawn = new Map<Budget, number>()
  for (const { lanes, fraction } of parts) {
    for (const budget of lanes.flatMap((lane) => lane.budgets)) {
      drawn.set(budget, (drawn.get(budget) ?? 0) + Math.ceil((calls * fraction) / lanes.length))
    }
  }
  const [quota] = [...drawn].find(([budget, count]) => overdraws(run, budget, count)) ?? []
  if (!quota) return
  const { name, period, window } = quota.limit
  const room = Math.max(0, run.client.pacer.allowanceOf(quota, 'burst') - quota.used)
  throw new SetupError(
    `This load could use up the quota ${name} (${quota.max} per ${period ?? window}). ` +
      `Name it in allow.exhaust, or choose a --rate and a --duration that take at most ${room} of it.`,
  )
}
