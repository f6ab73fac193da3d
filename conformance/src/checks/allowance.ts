import { hasFreshKeys } from '../config/target.js'
import { counted } from '../config/units.js'
import { defineChecks } from '../run/check.js'
import type { Run } from '../run/run.js'
import { declared, demand, orSkip, Skip } from '../verdict.js'
import { succeeded } from '../wire/messages.js'
import { hasCode } from '../wire/sentences.js'
import { quotasAllow } from './caps/room.js'
import { paidTools, repeatableCall } from './paid-tools.js'

interface Allowance {
  name: string
  plan?: string
  amount: number
}

function allowances({ contract: { credits, plans } }: Run): Allowance[] {
  const { amount, period } = declared(credits?.allowance, 'credits.allowance')
  declared(credits?.balance, 'credits.balance')
  if (typeof amount === 'number') return [{ name: period, amount }]
  return (plans ?? Object.keys(amount)).map((plan) => ({ name: plan, plan, amount: amount[plan] ?? 0 }))
}

async function checkAllowance(run: Run, { plan, amount }: Allowance): Promise<string> {
  const key = run.target.keys.allowanceOnly.find((one) => plan === undefined || one.plan === plan)
  if (!key) {
    const cure = (run.target.key.plan ?? plan) === (plan ?? run.target.key.plan) ? 'key' : 'circumstance'
    throw new Skip(`Needs a keys.allowanceOnly${plan ? ` with plan: ${plan}` : ''}.`, cure)
  }
  const caller = run.callerFor(key)
  const balance = await caller.balance()
  if (balance < amount && !hasFreshKeys(run.target)) {
    throw new Skip(`Needs a keys.allowanceOnly that has spent nothing: ${key.label} has ${balance} left.`, 'key')
  }
  demand(balance === amount, `a new account to have ${counted(amount, 'credit')}`, undefined, `a balance of ${balance}`)
  // What the kit spent would be missing in the next run.
  if (!hasFreshKeys(run.target)) return `It has ${amount}.`

  const isAffordable = ({ name, cost }: { name: string; cost: number }): boolean =>
    cost <= amount && quotasAllow(run, { key, messages: 1, tools: [name] }, 1)
  const call = await orSkip(() => repeatableCall(run, caller, paidTools(run).filter(isAffordable)))
  if (call instanceof Skip) return `It has ${amount}. The kit could not spend any.`
  const { value: reply, charged } = await caller.metered(() => caller.call(call.tool, call.input))
  const isTurnedAway = hasCode(run.contract, reply, 'low_balance') && (await caller.balance()) >= call.tool.cost
  demand(!isTurnedAway, 'the allowance to pay for a call', reply)
  if (!succeeded(reply)) return `It has ${amount}. The kit could not spend any.`
  demand(charged > 0, 'the allowance to fall with a paid call', reply, `a charge of ${charged}`)
  return `It has ${amount}, of which a call took ${charged}.`
}

export const allowanceCheck = defineChecks(
  {
    id: 'credits.allowance',
    rule: "A new account holds its plan's allowance, which pays for a call and falls by it.",
    needs: 'credits.allowance; credits.balance; keys.allowanceOnly',
  },
  allowances,
  checkAllowance,
)
