import type { Send } from '../../client/send.js'
import { countsTraffic, type Limit, type RateCounts, selects } from '../../config/limit.js'
import type { Key } from '../../config/target.js'
import { unknownKeyLike } from '../../generate/lookalikes.js'
import type { Demand } from '../../limits/pacer.js'
import { requiredIds } from '../../run/example.js'
import type { Run } from '../../run/run.js'
import type { Tool } from '../../tools/tool.js'
import { orSkip, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { firstMessage, idleNotification, idleRequest, succeeded } from '../../wire/messages.js'
import { reachedUpstream } from '../../wire/upstream-refusals.js'

/** A request that is ready to be sent again and again, unpaced. Whatever it needs has been made. */
export interface Probe {
  label: string
  key: Key
  demand: Demand
  tool?: Tool
  /** Sent after all the others, as far as the window and the other limits allow. */
  further?: boolean
  send(extra?: Send): Promise<Reply>
  admitted(reply: Reply): boolean
}

const isServed = (reply: Reply): boolean => succeeded(reply)

export async function messageProbe(run: Run, key: Key): Promise<Probe> {
  for (const url of run.target.urls) await run.client.sessions.live({ key, url })
  return {
    label: `the key ${key.label}`,
    key,
    demand: { key, messages: 1, tools: [] },
    send: (extra) => run.client.send({ key, body: idleRequest(run.client.revision), purpose: 'burst', ...extra }),
    admitted: isServed,
  }
}

export function notificationProbe(run: Run, key: Key): Probe {
  return {
    label: 'a notification on its own',
    key,
    demand: { key, messages: 1, tools: [] },
    further: true,
    send: () => run.client.send({ key, body: idleNotification(), purpose: 'burst' }),
    admitted: ({ status }) => status === 202,
  }
}

/** A new unknown key each time. It is admitted when the server looks at it, and answers 401. */
function exchangeProbe(run: Run): Probe {
  run.assertTakesKeys()
  const nextKey = (): Key => unknownKeyLike(run.target.key, run.setting.secrets)
  const key = nextKey()
  return {
    label: 'an unknown key',
    key,
    demand: { key, messages: 1, tools: [] },
    send: (extra) =>
      run.client.send({ key: nextKey(), body: firstMessage(run.client.revision), purpose: 'burst', ...extra }),
    admitted: ({ status }) => status === 401,
  }
}

/** Tried `rehearsals` times first, so that a later refusal is not a rule of the service. */
export async function callProbe(run: Run, key: Key, tool: Tool, rehearsals: number): Promise<Probe> {
  const caller = run.callerFor(key)
  const probe = await messageProbe(run, key)
  const demand = { key, messages: 1, tools: [tool.name] }
  const input = await caller.resources.inputFor(tool, { lean: true })
  for (let count = 0; count < rehearsals; count++) {
    const reply = await caller.call(tool, input, { key, purpose: 'rehearsal' })
    if (!succeeded(reply)) throw new Skip(`${tool.name} refused its example.`, 'circumstance', reply)
  }
  const send = (extra?: Send): Promise<Reply> => caller.call(tool, input, { key, purpose: 'burst', ...extra })
  // What the service behind refuses has passed this server's limits, and counts toward them.
  const admitted = (reply: Reply): boolean =>
    isServed(reply) || (tool.declared?.upstream !== undefined && reachedUpstream(run.contract, reply))
  return { ...probe, label: `${tool.name} with the key ${key.label}`, demand, tool, send, admitted }
}

/** Reading tools before acting ones, free before paid, and those that leave nothing behind before those that do. */
export function repeatableTools(run: Run, fits: (tool: Tool) => boolean): Tool[] {
  const burden = (tool: Tool): number => {
    const needsIds = requiredIds(tool) > 0
    const acts = tool.kind === 'acting'
    const traits = [needsIds, tool.makesResource, tool.guessed, acts, tool.isPublic, tool.declared?.paid]
    return traits.reduce((sum: number, trait, rank) => sum + (trait ? 2 ** rank : 0), 0)
  }
  const limitsOn = (tool: Tool): number => run.contract.limits.filter((limit) => selects(limit, tool)).length
  // Where a limit goes by kind, a tool whose kind is a guess could be on either side of it.
  const placed = ({ declared, listed }: Tool): boolean =>
    (declared?.kind ?? listed?.annotations?.readOnlyHint) !== undefined || !run.contract.limits.some(({ kind }) => kind)
  return run.tools
    .filter((tool) => tool.listed && !tool.destructive && placed(tool) && fits(tool))
    .sort((a, b) => burden(a) - burden(b) || limitsOn(a) - limitsOn(b))
}

const PROBES: Record<RateCounts, (run: Run, limit: Limit, key: Key) => Probe | Promise<Probe>> = {
  requests: trafficProbe,
  messages: trafficProbe,
  calls: leastHinderedProbe,
  'key-exchanges': exchangeProbe,
}

/** The probe that a limit counts. */
export async function probeFor(run: Run, limit: Limit, key: Key): Promise<Probe> {
  return PROBES[limit.counts](run, limit, key)
}

async function trafficProbe(run: Run, limit: Limit, key: Key): Promise<Probe> {
  return limit.refusal === 'tool-error' ? leastHinderedProbe(run, limit, key) : messageProbe(run, key)
}

/** Through the tool that other limits hinder least. */
async function leastHinderedProbe(run: Run, limit: Limit, key: Key): Promise<Probe> {
  const { pacer } = run.client
  const reach = ({ name }: Tool): number => {
    const others = pacer.chargesOf({ key, messages: 1, tools: [name] }).filter(([budget]) => budget.limit !== limit)
    const allowances = others.map(([budget]) => pacer.allowanceOf(budget, 'burst'))
    return Math.min(pacer.budgetOf(limit, key).max + 1, ...allowances)
  }
  const tools = repeatableTools(run, (tool) => countsTraffic(limit) || selects(limit, tool))
  let obstacle: Skip | undefined
  for (const tool of tools.toSorted((a, b) => reach(b) - reach(a))) {
    const probe = await orSkip(() => callProbe(run, key, tool, tool.kind === 'acting' ? 2 : 1))
    if (!(probe instanceof Skip)) return probe
    obstacle ??= probe
  }
  throw obstacle ?? new Skip(`${limit.name} selects no tool that can be called repeatedly.`, 'contract')
}
