import type { Id } from '../../config/target.js'
import { counted } from '../../config/units.js'
import { absentIdLike, newMarker } from '../../generate/lookalikes.js'
import { variationsOf, withMarker } from '../../generate/variations.js'
import { type JsonObject, listOf, pathOf, placesOf, valueAt, withValue } from '../../json.js'
import type { Caller } from '../../run/callers/caller.js'
import { defineChecks } from '../../run/check.js'
import { assertNotForQuota } from '../../run/quota-refusals.js'
import type { Run } from '../../run/run.js'
import { isPersonal } from '../../run/visibility.js'
import type { Tool } from '../../tools/tool.js'
import { demand, Failure, orSkip, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { isDeclined, succeeded } from '../../wire/messages.js'
import { demandFamilyUnchanged } from '../children.js'
import { compareAnswers } from '../likeness.js'
import { demandUnchanged, STRAY_MARKER } from '../snapshot.js'
import { idsIn, idsInCommon, isTelling, personalResources, privateResources } from './signs.js'

export interface DeclaredId {
  name: string
  tool: Tool
  pointer: string
  resource: string
  /** The input may be no id at all, but a text that the server remembers, like the name of a request. */
  guessed?: boolean
}

const MOST_SPARES = 10

export function declaredIds(run: Run, resources: string[]): DeclaredId[] {
  return run.tools.flatMap((tool) =>
    Object.entries(tool.ids)
      .filter(([, resource]) => resources.includes(resource))
      .map(([pointer, resource]) => ({ name: tool.name + pointer, tool, pointer, resource })),
  )
}

/** How the example's texts are sent. A tool that makes a resource may want a name that it has not seen. */
type Wording = 'marked' | 'plain' | 'renamed'

function wordingsFor({ kind, makesResource, openWorld }: Tool): Wording[] {
  if (kind === 'reading') return ['plain']
  return makesResource && !openWorld ? ['marked', 'plain', 'renamed'] : ['marked', 'plain']
}

function worded(tool: Tool, input: JsonObject, wording: Wording, marker: string): JsonObject {
  if (wording === 'marked') return withMarker(tool, input, marker)
  return wording === 'renamed' ? (variationsOf(tool, input)[0] ?? input) : input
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

/** Where each account counts from 1, the stranger may have a thing of its own under the owner's id. */
export async function idOfOwnerAlone(run: Run, stranger: Caller, { tool, pointer, resource }: DeclaredId): Promise<Id> {
  let id = await run.owner.resources.idFor(tool, resource)
  if (isTelling(id) || stranger.key.account === run.owner.key.account) return id
  // What the call needs of the stranger's own is made first, so that it cannot take the id later.
  await stranger.resources.inputFor(tool, { given: { [pointer]: id }, lean: true })
  for (let tries = 0; stranger.belongings.find(resource, id); tries++) {
    if (tries === MOST_SPARES) throw new Skip(`Both accounts have a ${resource} of each id tried.`, 'circumstance')
    id = await run.owner.resources.spareId(resource)
  }
  return id
}

/** An upstream gets a child's id with its parent's. It may check that they belong together, and not whose they are. */
async function ownersOtherIds(run: Run, { tool, resource }: DeclaredId, id: Id): Promise<Record<string, Id>> {
  const { resources } = run.owner
  const input = await resources.inputFor(tool, { given: resources.aim(tool, resource, id), lean: true })
  return Object.fromEntries(idsIn(tool, input, () => true).reverse())
}

/**
 * The stranger sends the owner's id. Every other id in the call is its own, so that only this one can be refused,
 * unless it is to go `together` with the owner's others.
 */
async function intrude(
  run: Run,
  stranger: Caller,
  declaredId: DeclaredId,
  wording: Wording,
  { position, together }: { position?: Position; together?: boolean } = {},
): Promise<Reply> {
  const { tool, pointer, resource, guessed } = declaredId
  const { owner } = run
  const isColleague = stranger.key.account === owner.key.account
  const foreign = await idOfOwnerAlone(run, stranger, declaredId)
  const masked = [foreign]
  const inCommon = await (together ? ownersOtherIds(run, declaredId, foreign) : idsInCommon(run, stranger, tool))
  const inputWith = (id: Id): Promise<JsonObject> =>
    stranger.resources.inputFor(tool, { given: { ...inCommon, [pointer]: id }, lean: true })
  const ask = async (id: Id): Promise<Reply> => {
    let input = await inputWith(id)
    if (position) {
      // A destructive tool may have used up the last one.
      const own = await stranger.resources.idFor(tool, resource)
      masked.push(own)
      input = besideOwn(declaredId, input, await inputWith(own), position)
    }
    return stranger.call(tool, worded(tool, input, wording, STRAY_MARKER))
  }
  let absent = run.target.ids[resource]?.absent ?? absentIdLike(foreign)
  const askAbsent = (): Promise<Reply> => {
    const id = absent
    if (guessed) absent = absentIdLike(foreign)
    masked.push(id)
    return ask(id)
  }
  const compare = async (): Promise<Reply> => {
    const { reply, difference } = await compareAnswers(() => ask(foreign), askAbsent, masked)
    // A colleague may be shown the marker in what the account shares.
    const leak = `a leak: ${tool.name} served the ${stranger.key.label} key, for a ${resource} of the ${owner.key.label} key`
    demand(isColleague || !reply.text.includes(owner.resources.marker), "none of the owner's text", reply, leak)
    const expected = `the same answer as for a ${resource} that never existed`
    demand(!difference, expected, reply, succeeded(reply) ? `${leak}, and ${difference}` : difference)
    demand(succeeded(reply) || isDeclined(reply), 'a refusal', reply)
    if (reply.headers['www-authenticate']?.includes('insufficient_scope')) {
      throw new Skip(`Needs a keys.${isColleague ? 'primary' : 'other'} with every scope.`, 'key', reply)
    }
    return reply
  }
  // Only in the first round, as children that cannot be removed may stand in the way of the owner's own call.
  const guard =
    tool.destructive && wording === 'marked' && !position && !together ? demandFamilyUnchanged : demandUnchanged
  const guarded = (): Promise<Reply> =>
    tool.kind === 'acting' ? guard(run, owner, resource, foreign, compare) : compare()
  if (tool.cost === undefined || !run.contract.credits?.balance) return guarded()

  await inputWith(foreign)
  // Making it may cost credits, which must not be taken for this call's.
  if (position) await stranger.resources.idFor(tool, resource)
  await stranger.assertCanPay(tool.cost)
  const { value, charged: ownerPaid } = await owner.metered(() => stranger.metered(guarded))
  // A server that ignores both ids alike has done the stranger's own work, and may charge it for that.
  const spent = (isColleague ? 0 : ownerPaid) + (succeeded(value.value) ? 0 : value.charged)
  demand(spent === 0, 'nothing to be spent', value.value, `a charge of ${counted(spent, 'credit')}`)
  return value.value
}

/** The stranger is of another account, or another user of the owner's. */
export async function checkForeignId(run: Run, id: DeclaredId, stranger: Caller): Promise<void> {
  const { tool, resource } = id
  const { owner } = run
  const ownerCall = async (wording: Wording): Promise<Reply> => {
    const input = await owner.resources.inputFor(tool)
    return owner.call(tool, worded(tool, input, wording, newMarker()))
  }
  let reply: Reply | undefined
  // The owner goes last, as its call may destroy the resource. If it is refused, the next round has a new
  // resource and other texts.
  for (const wording of wordingsFor(tool)) {
    await owner.resources.inputFor(tool)
    // Two refusals for some other reason are alike too, and prove nothing.
    await assertNotForQuota(run, await intrude(run, stranger, id, wording))
    // A server may check only one item, or be content that some item is the caller's.
    for (const position of pathOf(id.pointer).includes('*') ? (['last', 'first'] as const) : []) {
      await orSkip(() => intrude(run, stranger, id, wording, { position }))
    }
    if (tool.declared?.upstream && Object.keys(tool.ids).length > 1) {
      await orSkip(() => intrude(run, stranger, id, wording, { together: true }))
    }
    reply = await ownerCall(wording)
    if (succeeded(reply)) return
    const isRenewed = owner.resources.renew(tool)
    if (isRenewed && wording === 'plain' && !id.guessed && succeeded(await ownerCall(wording))) {
      throw new Failure(`the owner's call to work after a stranger's, as it does on an untouched ${resource}`, reply)
    }
  }
  throw new Skip("The owner's own call was refused, so the stranger's proves nothing.", 'circumstance', reply)
}

export const foreignIdChecks = [
  defineChecks(
    {
      id: 'isolation.foreign-id',
      rule: "Another account's id gets the same answer as one that never existed, spends nothing and changes nothing.",
      needs: 'ids of private resources; keys.other',
    },
    (run) => {
      const resources = privateResources(run)
      run.keyFor('other')
      return declaredIds(run, resources)
    },
    async (run, id) => {
      run.permissions.assertMayCall(id.tool)
      await checkForeignId(run, id, run.stranger)
      if (isPersonal(run.contract, id.resource)) run.assertNamesake()
    },
  ),

  defineChecks(
    {
      id: 'isolation.user-id',
      rule: "Within an account, the id of another user's own resource is treated like one that never existed.",
      needs: 'ids of resources with visibility: user; primary keys of two users',
    },
    (run) => declaredIds(run, personalResources(run)),
    (run, id) => checkForeignId(run, id, run.colleague),
  ),
]
