import { counted } from '../config/units.js'
import { defineChecks } from '../run/check.js'
import type { Run } from '../run/run.js'
import { demandSoundAnswer } from '../run/soundness.js'
import { declared, demand, Skip } from '../verdict.js'
import type { Reply } from '../wire/http.js'
import { isRefusal, succeeded } from '../wire/messages.js'
import { codeIn, hasCode } from '../wire/sentences.js'
import { isMetered, isWholeExample, type PaidTool, paidTools } from './paid-tools.js'

const UNTOLD =
  'Not judged: that a smaller maxCredits was refused on purpose, which needs errorCodes or the sentence of internal or over_max_credits.'

interface Bill {
  reply: Reply
  charged: number
  isWhole: boolean
}

async function callWithin(run: Run, tool: PaidTool, maxCredits: number): Promise<Bill> {
  const { owner, permissions } = run
  const input = { ...(await owner.resources.freshInputFor(tool)), maxCredits }
  const { value: reply, charged } = await owner.metered(() => owner.call(tool, input))
  demandSoundAnswer(run, tool, reply)
  if (succeeded(reply)) permissions.adjust(charged - Math.max(maxCredits, tool.cost))
  else demand(isRefusal(reply), `a result or a refusal with maxCredits ${maxCredits}`, reply)
  const [most, received] = [succeeded(reply) ? maxCredits : 0, `a charge of ${charged}`]
  demand(charged >= 0 && charged <= most, `a charge of at most ${most}, with maxCredits ${maxCredits}`, reply, received)
  return { reply, charged, isWhole: isWholeExample(tool, input) }
}

async function checkMetered(run: Run, tool: PaidTool): Promise<string> {
  const { cost } = tool
  if (!tool.takesCap) throw new Skip('The tool does not offer maxCredits.', 'contract')
  await run.owner.resources.inputFor(tool)
  await run.owner.assertCanPay(6 * cost)

  const first = await callWithin(run, tool, 2 * cost)
  // The last credits under some limit make a smaller budget. The next call is then refused, or has a whole one.
  const { reply, charged, isWhole } = first.charged < cost ? await callWithin(run, tool, 2 * cost) : first
  if (!succeeded(reply)) throw new Skip('The example was refused.', 'circumstance', reply)
  demand(charged === cost || !isWhole, `a charge of ${cost}, the exampleCost`, reply, `a charge of ${charged}`)

  let isUntold = false
  for (const maxCredits of new Set([cost - 1, 1].filter((credits) => credits >= 1 && credits < cost))) {
    const { reply: small } = await callWithin(run, tool, maxCredits)
    if (succeeded(small)) continue
    // A server's own word counts, even where the contract promises no codes.
    const code = codeIn(small)
    const isInternal = code === undefined ? hasCode(run.contract, small, 'internal') : code === 'internal'
    demand(!isInternal, `less work, or over_max_credits, with maxCredits ${maxCredits}`, small)
    isUntold ||= isInternal === undefined && !hasCode(run.contract, small, 'over_max_credits')
  }
  return `Charged ${counted(charged, 'credit')} for the example.${isUntold ? ` ${UNTOLD}` : ''}`
}

export const meteredCheck = defineChecks(
  {
    id: 'credits.metered',
    rule: 'A metered example costs its exampleCost. With a smaller maxCredits it costs no more than that, or is refused for free. Only a code or a sentence tells an internal error from that.',
    needs: 'paid.metered; credits.balance; allow.spend',
  },
  (run) => {
    const tools = paidTools(run).filter(isMetered)
    return declared(tools.length > 0 && tools, 'a metered tool')
  },
  checkMetered,
)
