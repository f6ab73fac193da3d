import type { Key } from '../config/target.js'
import { counted } from '../config/units.js'
import { newMarker } from '../generate/lookalikes.js'
import { withMarker } from '../generate/variations.js'
import type { JsonObject } from '../json.js'
import type { Caller } from '../run/callers/caller.js'
import { defineCheck } from '../run/check.js'
import type { Run } from '../run/run.js'
import { declared, demand, orSkip, Skip } from '../verdict.js'
import type { Reply } from '../wire/http.js'
import { isRefusal, succeeded } from '../wire/messages.js'
import { differenceOf, likenessOfOutput } from './likeness.js'
import { isMetered, isWholeExample, type PaidTool, repeatableCall } from './paid-tools.js'

const needs = 'credits.balance; allow.spend'
const MOST_RACERS = 40
/** How many more calls race than the balance pays for. */
const SURPLUS = 3

interface Race {
  replies: Reply[]
  served: number
  charged: number
}

async function freshInputs(caller: Caller, tool: PaidTool, count: number): Promise<JsonObject[]> {
  const inputs: JsonObject[] = []
  while (inputs.length < count) inputs.push(await caller.resources.freshInputFor(tool))
  return inputs
}

/** Sends paid calls at once, over all instances. */
async function race(run: Run, caller: Caller, tool: PaidTool, inputs: JsonObject[]): Promise<Race> {
  const { urls } = run.target
  // A replay may belong to its user, and keys that name none may be of several.
  const keyFor = (input: JsonObject): Key | undefined =>
    input.idempotencyKey && !caller.key.user ? caller.key : undefined
  run.permissions.assertMaySpend(inputs.length * tool.cost)
  const { value: replies, charged } = await caller.metered(() =>
    Promise.all(
      inputs.map((input, index) => caller.call(tool, input, { key: keyFor(input), url: urls[index % urls.length] })),
    ),
  )
  for (const reply of replies) demand(succeeded(reply) || isRefusal(reply), 'a result or a refusal', reply)
  return { replies, served: replies.filter((reply) => succeeded(reply)).length, charged }
}

/** One call by itself, to learn what the others should cost. */
async function firstCall(run: Run, caller: Caller, tool: PaidTool, input: JsonObject): Promise<[Reply, number]> {
  const { replies, served, charged } = await race(run, caller, tool, [input])
  if (served === 0 || charged <= 0)
    throw new Skip('The example was refused or not charged.', 'circumstance', replies[0])
  return [replies[0] as Reply, charged]
}

export const raceChecks = [
  defineCheck(
    { id: 'credits.parallel', rule: 'Calls at the same moment are each charged once.', needs },
    async (run) => {
      const { tool, input } = await repeatableCall(run)
      await run.owner.assertCanPay(5 * tool.cost)
      const [, price] = await firstCall(run, run.owner, tool, input)
      const { replies, served, charged } = await race(run, run.owner, tool, await freshInputs(run.owner, tool, 4))
      if (served < 2) throw new Skip('The server served fewer than two of the calls.', 'circumstance', replies[0])
      // The last credits under some limit may pay for only a part of one metered call.
      const isEnough = isMetered(tool) ? charged > (served - 1) * price : charged >= served * price - 1e-6
      const fair = isEnough && charged <= served * tool.cost + 1e-6
      demand(fair, `a charge of ${served * price} for ${counted(served, 'call')}`, replies[0], `a charge of ${charged}`)
    },
  ),

  defineCheck(
    {
      id: 'credits.replay',
      rule: 'An idempotencyKey is charged once, whether sent again or twice at once, and refuses other arguments.',
      needs: `${needs}; credits.idempotency`,
    },
    async (run) => {
      declared(run.contract.credits?.idempotency, 'credits.idempotency')
      const { owner, permissions } = run
      const { tool, input: example } = await repeatableCall(run)
      await owner.assertCanPay(4 * tool.cost)
      const input = { ...example, idempotencyKey: newMarker() }
      const [first, price] = await firstCall(run, owner, tool, input)

      const again = await race(run, owner, tool, [input])
      const [replay] = again.replies as [Reply]
      demand(again.served === 1 && again.charged === 0, 'a free replay', replay, again.charged ? 'a charge' : undefined)
      permissions.adjust(-tool.cost)
      // A replay may say that it is one, and what it cost. It must name the same things.
      const ids = (reply: Reply): Map<string, string> =>
        new Map(
          [...likenessOfOutput(reply)].filter(
            ([path]) => /(^id|\/id|[a-z]Id|_id)$/.test(path) && !/request|trace/i.test(path),
          ),
        )
      const difference = differenceOf(ids(replay), ids(first))
      demand(!difference, 'the first result again', replay, difference)

      const changed = withMarker(tool, input, 'again')
      if (changed !== input) {
        const reused = await race(run, owner, tool, [changed])
        demand(reused.served + reused.charged === 0, 'a free refusal of other arguments', reused.replies[0])
      }

      const twin = { ...(await owner.resources.freshInputFor(tool)), idempotencyKey: newMarker() }
      const twins = await race(run, owner, tool, [twin, twin, twin])
      permissions.adjust(twins.charged - twins.served * tool.cost)
      demand(twins.charged <= price, 'one charge for calls at once', twins.replies[0], `a charge of ${twins.charged}`)
    },
  ),
]

export const overspendCheck = defineCheck(
  {
    id: 'credits.overspend',
    rule: 'Calls at the same moment cannot spend more than the balance.',
    needs: `${needs}; keys.lowCredits, or a balance that allow.spend covers`,
    usesUp: "the key's credits",
  },
  async (run) => {
    await repeatableCall(run)
    const { lowCredits, other, primary } = run.target.keys
    for (const key of lowCredits[0] ? lowCredits : [...other.slice(0, 1), ...primary.slice(0, 1)]) {
      const caller = run.callerFor(key)
      const call = await orSkip(() => repeatableCall(run, caller))
      if (call instanceof Skip) continue
      const { tool, input } = call
      const racers = (credits: number, each: number): number => Math.floor(credits / each) + SURPLUS
      const affordable = (count: number): boolean =>
        count <= MOST_RACERS && count * tool.cost <= run.permissions.creditsLeft
      const opening = await caller.balance()
      if (opening < tool.cost || !affordable(racers(opening, tool.cost))) continue
      // Without an id of the example, the call may cost less than its quote.
      const [, each] = isWholeExample(tool, input) ? [undefined, tool.cost] : await firstCall(run, caller, tool, input)
      const balance = await caller.balance()
      const count = racers(balance, each)
      if (!affordable(count)) continue
      const { replies, served, charged } = await race(run, caller, tool, await freshInputs(caller, tool, count))
      const price = served > 0 ? charged / served : 0
      const outcome = `${counted(served, 'call')} served for ${counted(charged, 'credit')}`
      demand(charged <= balance, `at most the balance of ${balance} to be spent`, replies[0], outcome)
      // A balance that is cut off at zero hides what was given away.
      const cutOff = charged === balance && served === count && !Number.isInteger(price)
      demand(!cutOff, `no more calls than ${counted(balance, 'credit')} can pay for`, replies[0], outcome)
      if (served === 0 || served === count) throw new Skip(`No race for the last credits: ${outcome}.`, 'circumstance')
      return `With ${counted(balance, 'credit')}, ${served} of ${count} calls were served.`
    }
    throw new Skip('Needs keys.lowCredits, with credit for a few calls, and allow.spend to cover it.', 'key')
  },
)
