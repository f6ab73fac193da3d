import type { Id } from '../config/target.js'
import { absentIdLike, newMarker } from '../generate/lookalikes.js'
import { withMarker } from '../generate/variations.js'
import { type JsonObject, listOf, pathOf, placesOf, valueAt, withValue } from '../json.js'
import type { Tool } from '../run/catalog.js'
import { defineCheck, defineChecks } from '../run/check.js'
import { assertNotForQuota } from '../run/quotas.js'
import type { Run } from '../run/run.js'
import { declared, demand, Failure, orSkip, Skip } from '../run/verdict.js'
import type { Reply } from '../wire/http.js'
import { isRefusal, succeeded } from '../wire/messages.js'
import { compareAnswers } from './likeness.js'
import { repeatableCall } from './paid-tools.js'
import { demandUnchanged, STRAY_MARKER } from './snapshot.js'

interface DeclaredId {
  name: string
  tool: Tool
  pointer: string
  resource: string
}

export function privateResources(run: Run): string[] {
  const { resources } = run.contract
  const names = Object.keys(resources).filter((name) => resources[name]?.visibility !== 'members')
  declared(names.length > 0, 'a private resource')
  return names
}

function declaredIds(run: Run): DeclaredId[] {
  const resources = privateResources(run)
  return run.tools.flatMap((tool) =>
    Object.entries(tool.ids)
      .filter(([, resource]) => resources.includes(resource))
      .map(([pointer, resource]) => ({ name: tool.name + pointer, tool, pointer, resource })),
  )
}

/** Where the owner's id stands in an array, beside an item of the stranger's own. */
type Position = 'first' | 'last'

/** The input with an item of `own` added to the array that holds the pointer's id. */
function besideOwn({ tool, pointer }: DeclaredId, input: JsonObject, own: JsonObject, position: Position): JsonObject {
  const path = placesOf(input, pointer)[0]?.slice(0, pathOf(pointer).lastIndexOf('*')) ?? []
  const [items, ownItem] = [listOf(valueAt(input, path)), valueAt(own, [...path, 0])]
  const longer = withValue(input, path, position === 'first' ? [...items, ownItem] : [ownItem, ...items])
  if (!tool.inputMistake(longer, ['maxItems'])) return longer
  if (items.length < 2) throw new Skip('The array holds only one item.', 'contract')
  return withValue(input, [...path, position === 'first' ? items.length - 1 : 0], ownItem)
}

/** The stranger sends the owner's id. Every other id in the call is its own, so that only this one can be refused. */
async function intrude(run: Run, declaredId: DeclaredId, marked: boolean, position?: Position): Promise<Reply> {
  const { tool, pointer, resource } = declaredId
  const { owner, stranger } = run
  const foreign = await owner.resources.idFor(tool, resource)
  const absent = run.target.ids[resource]?.absent ?? absentIdLike(foreign)
  const masked = [foreign, absent]
  const inputWith = (id: Id): Promise<JsonObject> =>
    stranger.resources.inputFor(tool, { given: { [pointer]: id }, lean: true })
  const ask = async (id: Id): Promise<Reply> => {
    let input = await inputWith(id)
    if (position) {
      // A destructive tool may have used up the last one.
      const own = await stranger.resources.idFor(tool, resource)
      masked.push(own)
      input = besideOwn(declaredId, input, await inputWith(own), position)
    }
    return stranger.call(tool, marked ? withMarker(tool, input, STRAY_MARKER) : input)
  }
  const compare = async (): Promise<Reply> => {
    const { reply, difference } = await compareAnswers(
      () => ask(foreign),
      () => ask(absent),
      masked,
    )
    demand(!reply.text.includes(owner.resources.marker), "none of the owner's text", reply)
    demand(!difference, `the same answer as for a ${resource} that never existed`, reply, difference)
    demand(succeeded(reply) || isRefusal(reply), 'a refusal', reply)
    if (reply.headers['www-authenticate']?.includes('insufficient_scope')) {
      throw new Skip('Needs a keys.other with every scope.', 'key', reply)
    }
    return reply
  }
  const guarded = (): Promise<Reply> =>
    tool.kind === 'acting' ? demandUnchanged(run, resource, foreign, compare) : compare()
  if (tool.cost === undefined || !run.contract.credits?.balance) return guarded()

  await inputWith(foreign)
  // Making it may cost credits, which must not be taken for this call's.
  if (position) await stranger.resources.idFor(tool, resource)
  await stranger.assertCanPay(tool.cost)
  const { value, charged: ownerPaid } = await owner.metered(() => stranger.metered(guarded))
  // A server that ignores both ids alike has done the stranger's own work, and may charge it for that.
  const spent = ownerPaid + (succeeded(value.value) ? 0 : value.charged)
  demand(spent === 0, 'nothing to be spent', value.value, `${spent} credits were taken`)
  return value.value
}

async function checkForeignId(run: Run, id: DeclaredId): Promise<void> {
  const { tool, resource } = id
  const { owner } = run
  run.permissions.assertMayCall(tool)
  run.keyFor('other')
  const ownerCall = async (marked: boolean): Promise<Reply> => {
    const input = await owner.resources.inputFor(tool)
    return owner.call(tool, marked ? withMarker(tool, input, newMarker()) : input)
  }
  let reply: Reply | undefined
  // The owner goes last, as its call may destroy the resource. If it is refused, the second round has a new
  // resource and the plain example.
  for (const marked of tool.kind === 'acting' ? [true, false] : [false]) {
    await owner.resources.inputFor(tool)
    // Two refusals for some other reason are alike too, and prove nothing.
    await assertNotForQuota(run, await intrude(run, id, marked))
    // A server may check only one item, or be content that some item is the caller's.
    for (const position of pathOf(id.pointer).includes('*') ? (['last', 'first'] as const) : []) {
      await orSkip(() => intrude(run, id, marked, position))
    }
    reply = await ownerCall(marked)
    if (succeeded(reply)) return
    if (owner.resources.renew(tool) && !marked && succeeded(await ownerCall(false))) {
      throw new Failure(`the owner's call to work after a stranger's, as it does on an untouched ${resource}`, reply)
    }
  }
  throw new Skip("The owner's own call was refused, so the stranger's proves nothing.", 'circumstance', reply)
}

export const isolationChecks = [
  defineChecks(
    {
      id: 'isolation.foreign-id',
      rule: "Another account's id gets the same answer as one that never existed, spends nothing and changes nothing.",
      needs: 'ids of private resources; keys.other',
    },
    declaredIds,
    checkForeignId,
  ),

  defineCheck(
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
  ),
]
