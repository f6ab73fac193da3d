import { counted } from '../config/units.js'
import { defineChecks } from '../run/check.js'
import type { Run } from '../run/run.js'
import type { Tool } from '../tools/tool.js'
import { declared, demand, Skip } from '../verdict.js'
import type { Reply } from '../wire/http.js'
import { isRefusal, succeeded } from '../wire/messages.js'
import { hasCode } from '../wire/sentences.js'

/** A service without code has no tool that shows a balance, so this does what it can without one. */
async function checkPrice(run: Run, tool: Tool): Promise<string> {
  const { owner, contract } = run
  const price = Number(tool.declared?.paid?.price)
  if (!tool.takesCap) throw new Skip('The tool does not offer maxCredits.', 'contract')
  const input = await owner.resources.freshInputFor(tool)
  await owner.assertCanPay(price)
  const call = (maxCredits: number): Promise<Reply> => owner.call(tool, { ...input, maxCredits })

  const below = await call(Math.max(0, price - 1))
  const isTooDear = isRefusal(below) && hasCode(contract, below, 'over_max_credits') !== false
  demand(isTooDear, `over_max_credits when maxCredits is below the price of ${price}`, below)

  const { value: reply, charged } = contract.credits?.balance
    ? await owner.metered(() => call(price))
    : { value: await call(price), charged: undefined }
  demand(!hasCode(contract, reply, 'over_max_credits'), `a result when maxCredits is the price of ${price}`, reply)
  if (!succeeded(reply)) throw new Skip('The example was refused.', 'circumstance', reply)
  if (charged === undefined) return 'Without credits.balance, the charge itself is not seen.'
  demand(charged === price, `a charge of ${counted(price, 'credit')}`, reply, `a charge of ${charged}`)
  return `Charged ${charged}.`
}

export const priceCheck = defineChecks(
  {
    id: 'credits.price',
    rule: 'A tool with a price is refused for less, and served for just that. Where the balance can be read, it is charged that.',
    needs: 'paid.price; allow.spend',
  },
  ({ tools }) => {
    const priced = tools.filter((tool) => tool.declared?.paid?.price)
    return declared(priced.length > 0 && priced, 'a tool with a price')
  },
  checkPrice,
)
