import type { Id } from '../config/target.js'
import { newMarker } from '../generate/lookalikes.js'
import { proseOf, withMarker } from '../generate/variations.js'
import { meaningOf } from '../guess/names.js'
import type { Caller } from '../run/callers/caller.js'
import { requires } from '../run/example.js'
import { idIn } from '../run/ids.js'
import type { Run } from '../run/run.js'
import type { Tool } from '../tools/tool.js'
import { orSkip, Skip } from '../verdict.js'
import { succeeded } from '../wire/messages.js'
import { demandUnchanged, type Sight, sightOf, viewOf, watching } from './snapshot.js'

interface Child {
  marker: string
  /** Where the contract knows it as a resource. */
  made?: { resource: string; id: Id }
}

const MOST_KINDS = 3

/** The tools that put something into a resource, for free and out of other people's sight. */
function adders(run: Run, parent: string): Tool[] {
  const adds = (tool: Tool): boolean =>
    tool.makesResource || (meaningOf(tool.name)?.deed !== 'change' && proseOf(tool, tool.example ?? {}).length > 0)
  const isHarmless = (tool: Tool): boolean => !tool.destructive && !tool.isPublic && !tool.declared?.paid
  return run.tools
    .filter((tool) => tool.kind === 'acting' && adds(tool) && requires(tool, parent) && isHarmless(tool))
    .filter((tool) => !run.permissions.objectionTo(tool))
    .slice(0, MOST_KINDS)
}

async function addChild(run: Run, owner: Caller, tool: Tool, parent: string, id: Id): Promise<Child | undefined> {
  const marker = newMarker()
  const input = await owner.resources.inputFor(tool, { given: owner.resources.aim(tool, parent, id), lean: true })
  const reply = await owner.callVarying(tool, [withMarker(tool, input, marker)])
  const [resource, { source } = {}] =
    Object.entries(run.contract.resources).find(([, { source }]) => source?.tool === tool.name) ?? []
  const childId = resource && source && idIn(reply, { resource, source, tool })
  return succeeded(reply) ? { marker, made: childId ? { resource, id: childId } : undefined } : undefined
}

/** The child's own tool, or else a list of the parent's that shows it. */
async function sightOfChild(run: Run, owner: Caller, child: Child, parent: string, id: Id): Promise<Sight | undefined> {
  const own = child.made && sightOf(run, child.made.resource, child.made.id)
  if (own) return own
  for (const tool of run.tools.filter((tool) => run.permissions.isHarmless(tool) && requires(tool, parent))) {
    const reply = await orSkip(() => viewOf(owner, tool, parent, id))
    if (!(reply instanceof Skip) && reply.text.includes(child.marker)) return { tool, resource: parent, id }
  }
  return undefined
}

/** As `demandUnchanged`, for what lies in the resource too: a server may empty it before it asks whose it is. */
export async function demandFamilyUnchanged<T>(
  run: Run,
  owner: Caller,
  parent: string,
  id: Id,
  work: () => Promise<T>,
): Promise<T> {
  const children: Child[] = []
  let guarded = (): Promise<T> => demandUnchanged(run, owner, parent, id, work)
  for (const tool of adders(run, parent)) {
    const child = await orSkip(() => addChild(run, owner, tool, parent, id))
    if (!child || child instanceof Skip) continue
    children.push(child)
    const [sight, inner] = [await sightOfChild(run, owner, child, parent, id), guarded]
    if (sight)
      guarded = () => watching(run, owner, { ...sight, label: `what ${tool.name} put in the owner's ${parent}` }, inner)
  }
  const value = await guarded()
  // The owner's own call may be refused while the parent has children.
  for (const { made } of children) if (made) await orSkip(() => owner.resources.remove(made.resource, made.id))
  return value
}
