import { type Limit, maxFor, type NamedLimit, selects } from '../config/limit.js'
import { hasFreshKeys, type Key } from '../config/target.js'
import { parseJson, valueAt } from '../json.js'
import type { Budget } from '../limits/budget.js'
import { refusesWith } from '../limits/cap-refusals.js'
import { demand, QuotaSkip } from '../verdict.js'
import type { Reply } from '../wire/http.js'
import { isRefusal, isToolError, toolCall } from '../wire/messages.js'
import type { Context } from './context.js'

interface Unproven {
  limit: NamedLimit
  key: Key
  tool: string
}

const toolNameIn = ({ request }: Reply): string => String(valueAt(parseJson(request.body ?? ''), ['params', 'name']))

/**
 * A quota that earlier runs used up refuses in words that the kit cannot know. So after a tool error, a plain read
 * is tried under each of the tool's quotas. Skips if one is refused, and returns a quota that counts no such read.
 */
export async function probeQuotas(run: Context, reply: Reply | undefined): Promise<Unproven | undefined> {
  if (!reply || !isToolError(reply)) return undefined
  const tool = toolNameIn(reply)
  const key = run.client.sendOf(reply)?.key
  if (!key?.account) return undefined

  let unproven: Unproven | undefined
  for (const quota of quietQuotas(run, key, tool)) {
    const canary = run.tools.find(
      (other) => run.permissions.isPlainRead(other) && quietQuotas(run, key, other.name).includes(quota),
    )
    const body = canary && toolCall(canary.name, canary.example)
    if (body && !quota.usedUp) quota.usedUp = isRefusal(await run.client.send({ key, body, purpose: 'rehearsal' }))
    if (quota.usedUp) throw new QuotaSkip(`Needs keys whose ${quota.limit.name} is not used up.`, reply)
    if (!body) unproven = { limit: quota.limit, key, tool }
  }
  return unproven
}

/** A limit on credits that may have caused the tool error, where the contract does not say how one refuses. */
export function quietCapBehind(run: Context, reply: Reply | undefined): Unproven | undefined {
  if (!reply || !isToolError(reply) || refusesWith(run.contract, reply, 'spending_limit') !== undefined)
    return undefined
  const tool = run.tools.find(({ name, cost }) => cost && name === toolNameIn(reply))
  const key = run.client.sendOf(reply)?.key
  if (!tool || !key) return undefined
  const limit = run.contract.caps.find(
    (cap) =>
      cap.counts === 'credits' && cap.enforce !== false && selects(cap, tool) && maxFor(cap, key.plan) < Infinity,
  )
  return limit && { limit, key, tool: tool.name }
}

/**
 * A quota that is far too tight runs out during the ordinary checks, which then only skip. With fresh keys,
 * a plain read that was served before, and is refused while every limit has room, is the server's fault.
 */
export async function demandQuotaLasted(run: Context, limit: Limit, key: Key): Promise<void> {
  const { pacer } = run.client
  const quota = pacer.budgetOf(limit, key)
  const { used, max, served } = quota
  const canary = run.tools.find((tool) => run.permissions.isPlainRead(tool) && served.has(tool.name))
  if (!limit.isQuota || !hasFreshKeys(run.target) || !canary || used >= max) return
  const body = toolCall(canary.name, canary.example)
  const asked = run.client.demandOf({ key, body })
  await run.client.sessions.shared({ key })
  await pacer.idle([asked])
  if (pacer.room(asked, 'burst', limit) < 1) return
  const reply = await run.client.send({ key, body, purpose: 'burst' })
  demand(!isRefusal(reply), `${max} to pass`, reply, `a refusal after at most ${used}`)
}

function quietQuotas(run: Context, key: Key, tool: string): Budget[] {
  const budgets = run.client.pacer.chargesOf({ key, messages: 1, tools: [tool] }).map(([budget]) => budget)
  return budgets.filter(({ limit }) => limit.isQuota && limit.refusal !== 'http')
}
