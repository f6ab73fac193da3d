import type { Limit } from '../config/contract.js'
import type { Key } from '../config/target.js'
import { parseJson, valueAt } from '../json.js'
import type { Budget } from '../wire/budget.js'
import type { Reply } from '../wire/http.js'
import { isRefusal, isToolError, toolCall } from '../wire/messages.js'
import type { Run } from './run.js'
import { demand, Skip } from './verdict.js'

/**
 * A quota that earlier runs used up refuses in words that the kit cannot know. So before a tool error counts
 * against the server, a call that nothing else would refuse is tried under the same quota.
 */
export async function assertNotForQuota(run: Run, reply: Reply | undefined): Promise<void> {
  if (!reply || !isToolError(reply)) return
  const name = String(valueAt(parseJson(reply.request.body ?? ''), ['params', 'name']))
  const keys = Object.values(run.target.keys).flat()
  const key = keys.find(({ token }) => reply.request.headers.authorization === `Bearer ${token}`)
  if (!key) return

  for (const quota of quietQuotas(run, key, name)) {
    const canary = run.tools.find(
      (tool) => run.permissions.isPlainRead(tool) && quietQuotas(run, key, tool.name).includes(quota),
    )
    const body = canary && toolCall(canary.name, canary.example)
    if (body && !quota.usedUp) quota.usedUp = isRefusal(await run.client.send({ key, body, purpose: 'rehearsal' }))
    if (!body || quota.usedUp) throw new Skip(`Refused, and ${quota.limit.name} may be used up.`, 'circumstance', reply)
  }
}

/**
 * A quota that is far too tight runs out during the ordinary checks, which then only skip. With fresh keys,
 * a plain read that was served before, and is refused while every limit has room, is the server's fault.
 */
export async function demandQuotaLasted(run: Run, limit: Limit, key: Key): Promise<void> {
  const { pacer } = run.client
  const quota = pacer.budgetOf(limit, key)
  const { used, max, served } = quota
  const canary = run.tools.find((tool) => run.permissions.isPlainRead(tool) && served.has(tool.name))
  if (!limit.isQuota || !run.target.hooks.setup || !canary || used >= max) return
  const body = toolCall(canary.name, canary.example)
  const asked = run.client.demandOf({ key, body })
  await run.client.session({ key })
  await pacer.idle([asked])
  if (pacer.room(asked, 'burst', limit) < 1) return
  const reply = await run.client.send({ key, body, purpose: 'burst' })
  demand(!isRefusal(reply), `${max} to pass`, reply, `a refusal after at most ${used}`)
}

function quietQuotas(run: Run, key: Key, tool: string): Budget[] {
  const budgets = run.client.pacer.chargesOf({ key, messages: 1, tools: [tool] }).map(([budget]) => budget)
  return budgets.filter(({ limit }) => limit.isQuota && limit.refusal !== 'http')
}
