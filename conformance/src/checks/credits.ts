import type { Role } from '../config/target.js'
import { counted } from '../config/units.js'
import type { JsonObject } from '../json.js'
import type { Caller } from '../run/callers/caller.js'
import { type Check, defineCheck, defineChecks } from '../run/check.js'
import type { Run } from '../run/run.js'
import { demand, orSkip, Skip } from '../verdict.js'
import type { Reply } from '../wire/http.js'
import { isRefusal, succeeded } from '../wire/messages.js'
import {
  isMetered,
  isWholeExample,
  keyOfKind,
  type PaidTool,
  paidTools,
  refusableTools,
  repeatableCall,
} from './paid-tools.js'
import { assertMayFuzz, toolsUnderContract } from './tools.js'

const needs = 'credits.balance; allow.spend'

function demandFreeRefusal(reply: Reply, charged: number, occasion: string): void {
  demand(isRefusal(reply), `a refusal ${occasion}`, reply)
  demand(charged === 0, 'an unchanged balance after the refusal', reply, `a charge of ${counted(charged, 'credit')}`)
}

async function meteredCall(caller: Caller, tool: PaidTool, input: JsonObject): Promise<[Reply, number]> {
  const { value, charged } = await caller.metered(() => caller.call(tool, input))
  return [value, charged]
}

function keyRefusalCheck(id: string, role: Role, code: string, condition: string): Check {
  const rule = `A paid call is refused, with nothing spent, ${condition}.`
  return defineCheck({ id, rule, needs: `credits.balance or a price; allow.spend; keys.${role}` }, async (run) => {
    const tools = refusableTools(run)
    const [dearest] = tools
    const caller = run.callerFor(keyOfKind(run, role, code))
    const { tool, input } = await repeatableCall(run, caller, tools)
    const balance = await orSkip(() => caller.balance())
    const [reply, charged] =
      balance instanceof Skip ? [await caller.call(tool, input), 0] : await meteredCall(caller, tool, input)
    if (succeeded(reply) && role !== 'trialEnded') {
      const affordable = role === 'noCredits' && Number(balance) > 0 && Number(balance) >= charged
      const mayCostLess = tool !== dearest || isMetered(tool)
      const cheaper = role === 'dailyCapped' && charged > 0 && charged < (dearest?.cost ?? 0) && mayCostLess
      if (affordable || cheaper) throw new Skip(`Needs a keys.${role} that cannot pay for ${tool.name}.`, 'key', reply)
    }
    demandFreeRefusal(reply, charged, condition)
  })
}

async function checkCharge(run: Run, tool: PaidTool): Promise<string> {
  const { owner, permissions } = run
  const charge = async (maxCredits: number): Promise<[Reply, number]> => {
    const input = { ...(await owner.resources.freshInputFor(tool)), ...(tool.takesCap && { maxCredits }) }
    const [reply, charged] = await meteredCall(owner, tool, input)
    if (succeeded(reply)) permissions.adjust(charged - (tool.takesCap ? maxCredits : tool.cost))
    else demandFreeRefusal(reply, charged, 'or a result')
    const [most, bound] = isMetered(tool) ? [maxCredits, maxCredits] : [tool.cost, `the quote of ${tool.cost}`]
    const expected = `a charge of at most ${bound}${tool.takesCap ? `, with maxCredits ${maxCredits}` : ''}`
    demand(charged >= 0 && charged <= most, expected, reply, `a charge of ${charged}`)
    return [reply, charged]
  }
  await owner.resources.inputFor(tool)
  await owner.assertCanPay(2 * tool.cost)
  const [exact, exactCharge] = await charge(tool.cost)
  if (!succeeded(exact)) owner.resources.renew(tool)
  const [generous, generousCharge] = await charge(tool.cost + 1)
  if (!succeeded(exact) && !succeeded(generous)) throw new Skip('The example was refused.', 'circumstance', exact)
  if (!succeeded(exact) && tool.takesCap) {
    owner.resources.renew(tool)
    const [again] = await charge(tool.cost)
    demand(succeeded(again), `a result when maxCredits is exactly the quote of ${tool.cost}`, again)
  }
  demand(exactCharge + generousCharge > 0, 'a charge for a paid tool', exact, 'an unchanged balance')
  return `Charged ${Math.max(exactCharge, generousCharge)} of ${isMetered(tool) ? 'an exampleCost' : 'a quote'} of ${tool.cost}.`
}

export const creditChecks = [
  defineChecks(
    { id: 'credits.charge', rule: 'A paid call is charged, and never more than its quote or maxCredits.', needs },
    paidTools,
    checkCharge,
  ),

  defineChecks(
    { id: 'credits.max-credits', rule: 'A call whose maxCredits is one below its quote is refused for free.', needs },
    (run) => paidTools(run).filter((tool) => !isMetered(tool)),
    async (run, tool) => {
      if (!tool.takesCap) throw new Skip('The tool does not offer maxCredits.', 'contract')
      const input = await run.owner.resources.freshInputFor(tool)
      await run.owner.assertCanPay(tool.cost)
      const maxCredits = Math.max(0, tool.cost - 1)
      const [reply, charged] = await meteredCall(run.owner, tool, { ...input, maxCredits })
      if (succeeded(reply) && charged <= maxCredits && !isWholeExample(tool, input)) {
        throw new Skip('The kit lacks an id of the example, so its quote is unknown.', 'circumstance', reply)
      }
      demandFreeRefusal(reply, charged, `when maxCredits is ${maxCredits} and the quote ${tool.cost}`)
    },
  ),

  keyRefusalCheck('credits.daily-limit', 'dailyCapped', 'daily_limit', "if it could pass the key's daily limit"),
  keyRefusalCheck('credits.low-balance', 'noCredits', 'low_balance', 'if it could cost more than the balance'),
  keyRefusalCheck('credits.trial-ended', 'trialEnded', 'trial_ended', 'once the trial has ended'),

  defineChecks(
    { id: 'credits.invalid-call', rule: 'A paid call that is refused for its input costs nothing.', needs },
    paidTools,
    async (run, tool) => {
      assertMayFuzz(tool)
      const base = await run.owner.resources.inputFor(tool)
      const [field] = Object.keys(base).filter((name) => name !== 'maxCredits')
      const input = { ...base, [field ?? 'idempotencyKey']: { wrong: 'type' } }
      const [reply, charged] = await meteredCall(run.owner, tool, input)
      if (succeeded(reply)) throw new Skip('The server took the invalid input.', 'circumstance', reply)
      demand(charged === 0, 'an unchanged balance', reply, `a charge of ${counted(charged, 'credit')}`)
    },
  ),

  defineChecks(
    { id: 'credits.free-tools', rule: 'A tool that is not declared as paid costs nothing.', needs: 'credits.balance' },
    (run) => {
      paidTools(run)
      return toolsUnderContract(run).filter((tool) => !tool.declared?.paid)
    },
    async (run, tool) => {
      const { owner } = run
      if (tool.kind === 'acting' && !tool.destructive) owner.resources.renew(tool)
      const input = await owner.resources.inputFor(tool)
      const { value: reply, charged } = await owner.metered(() => owner.callVarying(tool, [input]))
      // Deleting something may give credits back.
      demand(charged <= 0, 'an unchanged balance', reply, `a charge of ${counted(charged, 'credit')}`)
      if (!succeeded(reply)) throw new Skip('The example was refused.', 'circumstance', reply)
    },
  ),
]
