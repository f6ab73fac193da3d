import { isDeepStrictEqual } from 'node:util'
import { newMarker } from '../generate/lookalikes.js'
import { type JsonObject, valueAt } from '../json.js'
import { defineChecks } from '../run/check.js'
import type { Run } from '../run/run.js'
import { declared, demand, Skip } from '../verdict.js'
import type { Reply } from '../wire/http.js'
import { resultIn, succeeded } from '../wire/messages.js'
import { type PaidTool, refusableTools } from './paid-tools.js'

const PLACE = '_meta["lintel/charge"]'

const chargeIn = (reply: Reply): unknown => valueAt(resultIn(reply), ['_meta', 'lintel/charge'])

/** Where no balance can be read, `charged` is left out. */
async function billedCall({ owner, contract }: Run, tool: PaidTool, input: JsonObject): Promise<[Reply, number?]> {
  if (!contract.credits?.balance) return [await owner.call(tool, input)]
  const { value, charged } = await owner.metered(() => owner.call(tool, input))
  return [value, charged]
}

async function checkChargeMeta(run: Run, tool: PaidTool): Promise<string> {
  const { owner, contract, client, permissions } = run
  const replays = contract.credits?.idempotency
  const input = { ...(await owner.resources.freshInputFor(tool)), ...(replays && { idempotencyKey: newMarker() }) }
  await owner.assertCanPay(tool.cost)
  const [reply, charged = tool.declared?.paid?.price] = await billedCall(run, tool, input)
  if (!succeeded(reply)) throw new Skip('The example was refused.', 'circumstance', reply)

  const charge = chargeIn(reply)
  const [credits, requestId] = [valueAt(charge, ['credits']), valueAt(charge, ['requestId'])]
  const received = JSON.stringify(charge) ?? 'none'
  const isRight = typeof credits === 'number' && credits === (charged ?? credits)
  demand(isRight, `${PLACE} with credits: ${charged ?? 'a number'}`, reply, received)
  const inHeader = client.requestIds.of(reply)
  const isTraceable = typeof requestId === 'string' && requestId === (inHeader ?? requestId)
  demand(isTraceable, `${PLACE} with the request's id${inHeader ? `, ${inHeader}` : ''}`, reply, received)
  if (!replays) return `Told of ${credits}.`

  const [replay, again = 0] = await billedCall(run, tool, input)
  demand(succeeded(replay) && again === 0, 'a free replay', replay, again ? `a charge of ${again}` : undefined)
  permissions.adjust(-tool.cost)
  const isSame = isDeepStrictEqual(chargeIn(replay), charge)
  demand(isSame, `the first ${PLACE} again, so that it is not counted twice`, replay, JSON.stringify(chargeIn(replay)))
  return `Told of ${credits}.`
}

export const chargeMetaCheck = defineChecks(
  {
    id: 'credits.charge-meta',
    rule: "A paid result names what it was charged, and its request's id. A replay names the same, and is charged nothing.",
    needs: 'credits.chargeMeta; credits.balance or a price; allow.spend',
  },
  (run) => {
    declared(run.contract.credits?.chargeMeta, 'credits.chargeMeta')
    return refusableTools(run)
  },
  checkChargeMeta,
)
