import { newMarker } from '../../generate/lookalikes.js'
import { withMarker } from '../../generate/variations.js'
import type { Caller } from '../../run/callers/caller.js'
import { defineChecks } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import { isPrivate } from '../../run/visibility.js'
import type { Tool } from '../../tools/tool.js'
import { advise, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { isRefusal, succeeded } from '../../wire/messages.js'
import { toolsUnderContract } from '../tools.js'
import { demandNoSign, idsIn, isTelling, privateResources, resourcesOf } from './signs.js'

/** A pool may hand the next call another connection, so a tool that costs nothing gets more than one chance. */
const ROUNDS = 2

/** Not those of a shared resource, whose text is meant to be seen, nor those that could do harm in a second account. */
function actingTools(run: Run): Tool[] {
  privateResources(run)
  run.keyFor('other')
  const keepsToItself = (tool: Tool): boolean => resourcesOf(run, tool).every((name) => isPrivate(run.contract, name))
  const isRisky = ({ isPublic, destructive, ids }: Tool): boolean =>
    isPublic || (destructive && Object.keys(ids).length === 0)
  return toolsUnderContract(run).filter((tool) => tool.kind === 'acting' && keepsToItself(tool) && !isRisky(tool))
}

/** Calls the example with a marker in its text. A tool that works once on a resource gets a second one. */
async function callMarked(caller: Caller, tool: Tool, marker: string): Promise<{ reply: Reply; ids: string[] }> {
  const attempt = async (): ReturnType<typeof callMarked> => {
    const input = await caller.resources.inputFor(tool, { lean: true })
    const reply = await caller.callVarying(tool, [withMarker(tool, input, marker)])
    return { reply, ids: idsIn(tool, input, () => true).map(([, id]) => String(id)) }
  }
  const first = await attempt()
  return isRefusal(first.reply) && caller.resources.renew(tool) ? attempt() : first
}

async function checkLeftovers(run: Run, tool: Tool): Promise<void> {
  const { owner, stranger } = run
  const isPromised = resourcesOf(run, tool).length > 0
  const rounds = tool.cost || tool.destructive ? 1 : ROUNDS
  const marker = newMarker()
  for (let round = 0; round < rounds; round++) {
    // Made first, so that nothing comes between the two calls.
    for (const { resources } of [owner, stranger]) await resources.inputFor(tool, { lean: true })
    const own = await callMarked(owner, tool, marker + round)
    const { reply, ids } = await callMarked(stranger, tool, newMarker())
    const ownIds = own.ids.filter((id) => isTelling(id) && !ids.includes(id))
    demandNoSign([owner.resources.marker, ...ownIds, ...(isPromised ? [marker] : [])], reply)
    advise(!reply.text.includes(marker), `nothing that the primary account sent, unless ${tool.name} shares it`, reply)
    const refused = [own.reply, reply].find((answer) => !succeeded(answer))
    if (refused && round === 0) throw new Skip('The example was refused.', 'circumstance', refused)
  }
}

export const leftoversCheck = defineChecks(
  {
    id: 'isolation.leftovers',
    rule: "An acting call shows nothing of another account's call just before it. A warning for a tool of no resource.",
    needs: 'a private resource; keys.other',
  },
  actingTools,
  checkLeftovers,
)
