import { counted } from '../config/units.js'
import { defineCheck } from '../run/check.js'
import { demand, Skip } from '../verdict.js'
import type { Reply } from '../wire/http.js'
import { succeeded } from '../wire/messages.js'
import { keyOfKind, paidTools, repeatableCall } from './paid-tools.js'

const MOST_CALLS = 20

export const dailyTotalCheck = defineCheck(
  {
    id: 'credits.daily-total',
    rule: "A key's calls of one day, each within its daily limit, cannot add up to more than it.",
    needs: 'credits.balance; allow.spend; keys.lowDaily',
    usesUp: "the key's daily limit",
  },
  async (run) => {
    const tools = paidTools(run)
    const key = keyOfKind(run, 'lowDaily', 'daily_limit')
    const { dailyLimit = 0 } = key
    // What the calls need is made with other keys, so that it takes nothing of this one's limit.
    const holder = run.holderOf(key)
    const { tool } = await repeatableCall(run, holder, tools)
    const unfit = `Needs a keys.lowDaily whose dailyLimit pays for 1 to ${MOST_CALLS} calls of ${tool.name}, and is unused.`
    await holder.assertCanPay(dailyLimit + 2 * tool.cost)

    let spent = 0
    for (let served = 0; served <= MOST_CALLS; served++) {
      const input = await holder.resources.freshInputFor(tool)
      const { value: reply, charged } = await holder.metered((): Promise<Reply> => holder.call(tool, input, { key }))
      spent += charged
      const outcome = `${counted(spent, 'credit')} for ${counted(served + Number(succeeded(reply)), 'call')}`
      demand(
        spent <= dailyLimit + 1e-6,
        `at most ${counted(dailyLimit, 'credit')} to be spent in a day`,
        reply,
        outcome,
      )
      if (succeeded(reply)) continue
      // Earlier use, or another rule, may explain a refusal that comes before the limit.
      if (served === 0 || spent + tool.cost <= dailyLimit) throw new Skip(unfit, 'key', reply)
      return `Refused after ${outcome}.`
    }
    throw new Skip(unfit, 'key')
  },
)
