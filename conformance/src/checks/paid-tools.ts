import type { Key, Role } from '../config/target.js'
import { type JsonObject, placesOf } from '../json.js'
import { requiredIds } from '../run/example.js'
import type { Run } from '../run/run.js'
import type { Tool } from '../tools/tool.js'
import { declared, orSkip, Skip } from '../verdict.js'

export type PaidTool = Tool & { cost: number }

/** It has no quote: a call is charged what it used, up to maxCredits. */
export const isMetered = ({ declared }: Tool): boolean => declared?.paid?.metered === true

/** Dearest first. */
export function paidTools(run: Run): PaidTool[] {
  declared(run.contract.credits?.balance, 'credits.balance')
  return costingTools(run)
}

/** For a check of a refusal, which a fixed price explains even where no balance can be read. */
export function refusableTools(run: Run): PaidTool[] {
  const priced = run.tools.some((tool) => tool.declared?.paid?.price)
  return priced ? costingTools(run) : paidTools(run)
}

function costingTools(run: Run): PaidTool[] {
  const tools = run.tools.filter((tool): tool is PaidTool => Boolean(tool.cost))
  declared(tools.length > 0, 'a paid tool with an exampleCost')
  return tools.sort((a, b) => b.cost - a.cost)
}

/** Every service with credits can run out of them, but not every one has trials or daily limits. Its sentences tell. */
export function keyOfKind(run: Run, role: Role, code: string): Key {
  refusableTools(run)
  if (run.target.keys[role][0] || role === 'noCredits' || run.contract.sentences[code]) return run.keyFor(role)
  throw new Skip(`Needs keys.${role} in the target, if the service has such keys.`, 'contract')
}

/** A paid tool that the key's own account can call again and again. It needs as little as possible made first. */
export async function repeatableCall(
  run: Run,
  caller = run.owner,
  among = paidTools(run),
): Promise<{ tool: PaidTool; input: JsonObject }> {
  let obstacle = new Skip('Every paid tool is destructive.', 'contract')
  const tools = among.filter(({ destructive }) => !destructive)
  for (const tool of tools.toSorted((a, b) => requiredIds(a) - requiredIds(b))) {
    const input = await orSkip(() => caller.resources.freshInputFor(tool))
    if (!(input instanceof Skip)) return { tool, input }
    obstacle = input
  }
  throw obstacle
}

/** Whether the input holds every id of the example. Without one, the quote may be lower than exampleCost. */
export function isWholeExample(tool: Tool, input: JsonObject): boolean {
  return Object.keys(tool.ids).every((pointer) => placesOf(input, pointer).length > 0)
}
