import { countsNewKeys, countsTraffic, maxFor, type NamedLimit, selects } from '../../config/limit.js'
import type { Key } from '../../config/target.js'
import { batchRevision } from '../../run/batching.js'
import { defineChecks } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import type { Tool } from '../../tools/tool.js'
import { declared, demand, orSkip, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { firstMessage, isRefusal, isToolError, wordsOf } from '../../wire/messages.js'
import { detailIn, waitToldBy } from '../../wire/sentences.js'
import { toolProbes } from './companions.js'
import { repeatableTools } from './probes.js'
import { demandWords } from './refusal-words.js'
import { type Subject, subjectsFor } from './subjects.js'

const MOST_TOOLS = 5

/** A 0 on credits or on keys has checks of its own. */
function closable({ contract }: Run): NamedLimit[] {
  const running = contract.caps.filter(({ counts, enforce }) => counts === 'running' && enforce !== false)
  return [...contract.limits.filter((limit) => !countsNewKeys(limit)), ...running]
}

function covers(limit: NamedLimit, tool: Tool | undefined): boolean {
  return countsTraffic(limit) || (tool !== undefined && selects(limit, tool))
}

const hasStyleOf = ({ refusal }: NamedLimit, reply: Reply): boolean =>
  refusal === undefined || (refusal === 'http' ? reply.status === 403 : isToolError(reply))

function demandClosed(run: Run, limit: NamedLimit, key: Key, reply: Reply, tool?: Tool): void {
  demand(isRefusal(reply), `a refusal, as ${limit.name} is 0 for the key ${key.label}`, reply)
  // Where several limits are 0, any of them may answer.
  const closed = [limit, ...closable(run)].filter((one) => maxFor(one, key.plan) === 0 && covers(one, tool))
  const named = detailIn(reply, undefined, 'limit')
  const cause = closed.find(({ name }) => name === named) ?? closed.find((one) => hasStyleOf(one, reply)) ?? limit
  demand(hasStyleOf(cause, reply), cause.refusal === 'http' ? 'a 403' : 'a tool error', reply)
  demand(reply.status !== 429 && waitToldBy(reply) === undefined, 'no wait to be promised, as none helps', reply)
  demandWords(run, cause, 'not_in_plan', reply)
}

/** Gives the last refusal. */
async function tryTools(run: Run, limit: NamedLimit, key: Key): Promise<Reply> {
  const tools = repeatableTools(run, (tool) => covers(limit, tool))
  const probes = await toolProbes(run, key, tools, 0, MOST_TOOLS)
  if (probes instanceof Skip) throw probes
  const revision = await orSkip(() => batchRevision(run))
  const ways = [
    ...(revision instanceof Skip ? [] : [{ revision, after: [] }]),
    ...run.target.urls.map((url) => ({ url })),
  ]
  const replies: Reply[] = []
  for (const probe of probes) {
    for (const way of ways) {
      await run.client.sessions.live({ key, ...way })
      const others = run.client.pacer.chargesOf(probe.demand).filter(([{ max, limit }]) => max > 0 && !limit.isQuota)
      await run.client.pacer.waitFor(others.map(([budget]) => [budget, budget.max - 1]))
      const reply = await probe.send(way)
      demandClosed(run, limit, key, reply, probe.tool)
      replies.push(reply)
    }
  }
  return replies.at(-1) as Reply
}

async function demandRestOpen(run: Run, limit: NamedLimit, key: Key, refusal: Reply): Promise<void> {
  const tool = run.tools.find((tool) => run.permissions.isPlainRead(tool) && !covers(limit, tool))
  const reply = tool && (await orSkip(() => run.callerFor(key).callExample(tool, { key })))
  if (!reply || reply instanceof Skip) return
  const isShutOut = isRefusal(reply) && wordsOf(reply) === wordsOf(refusal)
  demand(!isShutOut, `${tool.name} to be open, as ${limit.name} does not select it`, reply)
}

function closedSubjects(run: Run): Subject<NamedLimit>[] {
  const subjects = closable(run).flatMap((limit) => subjectsFor(run, limit))
  const closed = subjects.filter(({ limit, plan }) => maxFor(limit, plan) === 0)
  declared(closed.length > 0, 'a max of 0')
  return closed
}

export const noAccessCheck = defineChecks(
  {
    id: 'limits.no-access',
    rule: 'A plan with a max of 0 gets not_in_plan, as a 403 or a tool error, and is promised no wait. Its other tools work.',
    needs: 'a max of 0; a key of that plan',
  },
  closedSubjects,
  async (run, { limit, plan, key }) => {
    if (!key) throw new Skip(`Needs a key with plan: ${plan}, in keys.byPlan.`, 'key')
    if (countsTraffic(limit) && limit.refusal !== 'tool-error') {
      const body = firstMessage(run.client.revision)
      demandClosed(run, limit, key, await run.client.send({ key, body, session: {}, purpose: 'burst' }))
    } else await demandRestOpen(run, limit, key, await tryTools(run, limit, key))
  },
)
