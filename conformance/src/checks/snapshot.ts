import type { Id } from '../config/target.js'
import type { Caller } from '../run/callers/caller.js'
import type { Run } from '../run/run.js'
import type { Tool } from '../tools/tool.js'
import { demand, orSkip, Skip } from '../verdict.js'
import type { Reply } from '../wire/http.js'
import { outputOf, succeeded } from '../wire/messages.js'
import { differenceOf, likenessOfOutput as see } from './likeness.js'

const CLOCK_TICK = 1100

/** The tool that shows a resource: its `read`, else one that takes just its id, else the list that it came from. */
export function viewerOf(run: Run, resource: string): Tool | undefined {
  const { read, source } = run.contract.resources[resource] ?? {}
  const readers = run.tools.filter((tool) => tool.kind === 'reading' && !tool.declared?.paid)
  return (
    readers.find(({ name }) => name === read) ??
    readers.find(({ ids }) => String(Object.values(ids)) === resource) ??
    readers.find(({ name }) => name === source?.tool)
  )
}

export async function viewOf(caller: Caller, viewer: Tool, resource: string, id: Id): Promise<Reply> {
  const given = caller.resources.aim(viewer, resource, id)
  return caller.call(viewer, await caller.resources.inputFor(viewer, { given }))
}

/** A way for the owner to see one resource. */
export interface Sight {
  tool: Tool
  resource: string
  id: Id
  label?: string
}

export function sightOf(run: Run, resource: string, id: Id): Sight | undefined {
  const tool = viewerOf(run, resource)
  return tool && { tool, resource, id }
}

/** Does the work, and demands that the owner sees the resource as before. Without a way to see it, only works. */
export function demandUnchanged<T>(
  run: Run,
  owner: Caller,
  resource: string,
  id: Id,
  work: () => Promise<T>,
): Promise<T> {
  const sight = sightOf(run, resource, id)
  return sight ? watching(run, owner, sight, work) : work()
}

export async function watching<T>(run: Run, owner: Caller, sight: Sight, work: () => Promise<T>): Promise<T> {
  const { tool, resource, id, label = `the owner's ${resource}` } = sight
  const look = (at = id): Promise<Reply> => viewOf(owner, tool, resource, at)

  const before = await orSkip(look)
  if (before instanceof Skip || !succeeded(before)) return work()
  const value = await work()
  const after = await look()
  demand(succeeded(after), `${label} to be there still`, after)
  if (!differenceOf(see(before), see(after))) return value

  await run.progress.wait(CLOCK_TICK, 'a second look')
  const again = await look()
  const difference = differenceOf(see(before), see(after), see(again))
  if (difference && !after.text.includes(STRAY_MARKER) && Object.values(tool.ids).includes(resource)) {
    // It may have settled by itself, as a job does. Then so will one that nobody touches.
    const spare = await orSkip(() => owner.resources.spareId(resource))
    if (!(spare instanceof Skip) && spare !== id) {
      const fresh = see(await look(spare))
      await run.progress.wait(CLOCK_TICK, 'a second look')
      const [settled, steady] = [see(await look(spare)), see(await look(spare))]
      if (differenceOf(fresh, settled, steady)) return value
    }
  }
  demand(
    !difference,
    `${label} to be unchanged`,
    after,
    `a change, by a call that ought to have done nothing. Before it: ${JSON.stringify(outputOf(before)).slice(0, 200)}`,
  )
  return value
}

/** Goes into the text of a call that ought to be refused, so that a write which got through shows. */
export const STRAY_MARKER = 'kitstraywrite'
