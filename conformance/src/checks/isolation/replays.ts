import { newMarker } from '../../generate/lookalikes.js'
import { defineCheck, defineChecks } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import { hasPersonalResources, isPersonal } from '../../run/visibility.js'
import { advise, declared, demand, orSkip, Skip } from '../../verdict.js'
import { succeeded } from '../../wire/messages.js'
import { type PaidTool, paidTools, repeatableCall } from '../paid-tools.js'
import { resourcesOf } from './signs.js'

function handlesPersonal(run: Run, tool: PaidTool): boolean {
  return resourcesOf(run, tool).some((resource) => isPersonal(run.contract, resource))
}

/** Each tool whose replay would give away what is one user's alone, or else any one. */
async function toolsToReplay(run: Run): Promise<PaidTool[]> {
  declared(run.contract.credits?.idempotency, 'credits.idempotency')
  const tools = paidTools(run).filter((tool) => handlesPersonal(run, tool))
  const colleague = await orSkip(() => run.colleague)
  if (colleague instanceof Skip) {
    if (hasPersonalResources(run.contract)) throw colleague
    throw new Skip(`${colleague.message} A service without users needs none.`, 'contract')
  }
  return tools.length > 0 ? tools : [(await repeatableCall(run)).tool]
}

async function checkUserReplay(run: Run, tool: PaidTool): Promise<void> {
  const { owner, colleague } = run
  const personal = handlesPersonal(run, tool)
  const input = { ...(await owner.resources.freshInputFor(tool, { lean: !personal })), idempotencyKey: newMarker() }
  await owner.assertCanPay(3 * tool.cost)
  const first = await owner.metered(() => owner.call(tool, input))
  if (first.charged <= 0) throw new Skip("The owner's call was not charged.", 'circumstance', first.value)

  // What the account shares is kept on one list, so that a replayed id is not removed twice.
  const keeper = personal ? colleague : owner
  const freeResult = async (idempotencyKey: string): Promise<typeof first.value | undefined> => {
    const call = () => keeper.call(tool, { ...input, idempotencyKey }, { key: colleague.key })
    const { value: reply, charged } = await colleague.metered(call)
    return succeeded(reply) && charged <= 0 ? reply : undefined
  }
  const replay = await freeResult(input.idempotencyKey)
  if (!replay) return
  if (await freeResult(newMarker())) throw new Skip('A repeated call is free under any key.', 'circumstance', replay)
  const received = `the result of ${owner.key.label}, replayed for ${colleague.key.label}`
  demand(!personal, "no replay of what is one user's alone", replay, received)
  advise(false, 'a call of its own, unless the users of an account may see all of its results', replay, received)
}

export const userReplayCheck = defineChecks(
  {
    id: 'isolation.user-replay',
    rule: "One user's idempotencyKey does not replay for another. A warning, unless the tool takes or makes a user's resource.",
    needs: 'credits.idempotency; primary keys of two users; allow.spend',
  },
  toolsToReplay,
  checkUserReplay,
)

export const accountReplayCheck = defineCheck(
  {
    id: 'isolation.idempotency-key',
    rule: "One account's idempotencyKey does not replay for another.",
    needs: 'credits.idempotency; keys.other; allow.spend',
  },
  async (run) => {
    declared(run.contract.credits?.idempotency, 'credits.idempotency')
    const { owner, stranger } = run
    const { tool } = await repeatableCall(run, stranger)
    const idempotencyKey = newMarker()
    const [ownInput, otherInput] = [
      { ...(await owner.resources.freshInputFor(tool, { lean: true })), idempotencyKey },
      { ...(await stranger.resources.inputFor(tool, { lean: true })), idempotencyKey },
    ]
    await stranger.assertCanPay(tool.cost)
    const first = await owner.metered(() => owner.call(tool, ownInput))
    if (first.charged <= 0) throw new Skip("The owner's call was not charged.", 'circumstance', first.value)
    const { value: reply, charged } = await stranger.metered(() => stranger.call(tool, otherInput))
    if (!succeeded(reply) && !succeeded(await stranger.call(tool, { ...otherInput, idempotencyKey: newMarker() }))) {
      throw new Skip("The other account's call is refused under any key.", 'circumstance', reply)
    }
    demand(charged > 0, 'a call of its own, with its own charge', reply)
  },
)
