import { selects } from '../../config/limit.js'
import { refusesWith } from '../../limits/cap-refusals.js'
import { requiredIds } from '../../run/example.js'
import type { Run } from '../../run/run.js'
import { orSkip, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { callProbe, type Probe, repeatableTools } from '../limits/probes.js'
import type { PaidTool } from '../paid-tools.js'
import { type Drain, isMeasurable } from './drain.js'
import { assertMayBeFrom } from './refusal.js'
import { waitForRoom } from './room.js'

const MOST_CALLS = 32

/** Sends up to so many calls, one at a time, and adds their charge to the drain's. Returns the refusal that ends them. */
async function spendOn(run: Run, drain: Drain, probe: Probe, calls: number): Promise<Reply | undefined> {
  const { cost } = probe.tool as PaidTool
  const served: Reply[] = []
  const send = async (): Promise<Reply | undefined> => {
    while (served.length < calls && drain.isInOneWindow) {
      const reply = await orSkip(async () => {
        await waitForRoom(run, [probe.demand])
        return probe.send({ aimsAt: drain.subject.cap })
      })
      if (reply instanceof Skip) break
      if (!probe.admitted(reply)) return reply
      served.push(reply)
    }
    return undefined
  }
  const { value: refusal, charged } = run.contract.credits?.balance
    ? await run.callerFor(probe.key).metered(send)
    : { value: await send(), charged: served.length * cost }
  const last = served.at(-1)
  if (last && last.receivedAt < drain.endsAt) drain.add(charged, last)
  if (refusal) assertMayBeFrom(run, drain.subject, refusal)
  return refusal
}

/** Whether the tool was called until the limit refused it, or had been passed. */
async function takeToLimit(run: Run, drain: Drain, tool: PaidTool, code: string): Promise<boolean> {
  const { subject, span, probe: main } = drain
  // Making an id may cost credits, for which the kit would sit out the window.
  if (!drain.isInOneWindow || (requiredIds(tool) > 0 && !span.isQuota)) return false
  const probe = await callProbe(run, main.key, tool, 0)
  const fitting = Math.floor((drain.most - drain.spent) / tool.cost)
  const calls = Math.min(fitting + 1, MOST_CALLS, run.client.pacer.room(probe.demand, 'burst'))
  const refusal = await spendOn(run, drain, probe, calls)
  if (!refusal) return drain.isOverrun
  const isFull = drain.spentBefore + drain.spent + tool.cost > subject.max
  return refusesWith(run.contract, refusal, subject.max === 0 ? 'not_in_plan' : code) ?? isFull
}

/**
 * Once the limit refuses the drain's tool, spends what is left with each other paid tool that it selects, dearest first.
 * One of them may bypass the limit, or fit into room that it should not have. Returns the names of those not tried.
 */
export async function topUp(run: Run, drain: Drain, code: string): Promise<string[]> {
  const { subject, spent, probe } = drain
  const others = run.tools.filter(
    (tool) => tool !== drain.tool && (tool.cost || tool.declared?.paid) && selects(subject.cap, tool),
  )
  const callable = repeatableTools(run, (tool) => others.includes(tool) && !!tool.cost && isMeasurable(run, tool))
  const untried = new Set(others.map(({ name }) => name))
  for (const tool of (callable as PaidTool[]).sort((a, b) => b.cost - a.cost)) {
    if (drain.isOverrun) break
    if ((await orSkip(() => takeToLimit(run, drain, tool, code))) === true) untried.delete(tool.name)
  }
  if (drain.spent > spent) {
    // The wait that the earlier refusal named does not allow for what has been spent since.
    const refusal = await orSkip(() => spendOn(run, drain, probe, 1))
    drain.refusal = refusal instanceof Skip ? undefined : refusal
  }
  return [...untried]
}
