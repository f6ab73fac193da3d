import type { Id } from '../../config/target.js'
import { placesOf, valueAt } from '../../json.js'
import type { Caller } from '../../run/callers/caller.js'
import type { Run } from '../../run/run.js'
import { isPersonal, isPrivate } from '../../run/visibility.js'
import type { Tool } from '../../tools/tool.js'
import { declared, demand, orSkip, Skip } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'

// A shorter id could appear in anybody's results by chance, or name something else as well.
const SHORTEST_TELLING_ID = 12

export const isTelling = (id: unknown): boolean => String(id).length >= SHORTEST_TELLING_ID

export function privateResources({ contract }: Run): string[] {
  const names = Object.keys(contract.resources).filter((name) => isPrivate(contract, name))
  declared(names.length > 0, 'a private resource')
  return names
}

export function personalResources({ contract }: Run): string[] {
  const names = Object.keys(contract.resources).filter((name) => isPersonal(contract, name))
  declared(names.length > 0, 'a resource with visibility: user')
  return names
}

export function readers(run: Run): Tool[] {
  return run.tools.filter((tool) => tool.kind === 'reading' && tool.listed && (tool.declared || !tool.guessed))
}

export function makerOf({ tools, contract }: Run, resource: string): Tool | undefined {
  return tools.find(({ name, makesResource }) => makesResource && name === contract.resources[resource]?.source?.tool)
}

/** The resources that a tool is given or makes. */
export function resourcesOf({ contract: { resources } }: Run, tool: Tool): string[] {
  const made = Object.keys(resources).filter((name) => resources[name]?.source?.tool === tool.name)
  return [...Object.values(tool.ids), ...made]
}

/** The ids that an input holds of some resources, with their pointers. */
export function idsIn(tool: Tool, input: unknown, wanted: (resource: string) => boolean): [string, Id][] {
  return Object.entries(tool.ids)
    .filter(([, resource]) => wanted(resource))
    .flatMap(([pointer]) => placesOf(input, pointer).map((path): [string, Id] => [pointer, valueAt(input, path) as Id]))
}

/**
 * The owner's ids that the caller has a right to use too. A colleague looks for the owner's draft in the folder
 * that they share, since in a folder of its own even a faulty server would find nothing.
 */
export async function idsInCommon(run: Run, caller: Caller, tool: Tool): Promise<Record<string, Id>> {
  if (caller === run.owner || caller.key.account !== run.owner.key.account) return {}
  const input = await run.owner.resources.inputFor(tool, { lean: true })
  return Object.fromEntries(idsIn(tool, input, (resource) => !isPersonal(run.contract, resource)).reverse())
}

/** Obtains one of each resource, and gives the ids that would betray them. */
export async function tellingIds(resources: string[], obtain: (resource: string) => Promise<Id>): Promise<string[]> {
  const ids = []
  for (const resource of resources) ids.push(await orSkip(() => obtain(resource)))
  if (ids.every((id) => id instanceof Skip)) throw ids[0]
  return ids.filter((id) => !(id instanceof Skip) && isTelling(id)).map(String)
}

/** Makes one of each private resource, and gives what only the caller's account should ever see. */
export async function signsOf(run: Run, { resources }: Caller): Promise<string[]> {
  return [resources.marker, ...(await tellingIds(privateResources(run), (name) => resources.readingId(name)))]
}

export function demandNoSign(signs: string[], reply: Reply, whose = 'the primary account'): void {
  const leaked = signs.find((sign) => reply.text.includes(sign))
  demand(!leaked, `nothing of ${whose}, but it shows ${leaked}`, reply)
}
