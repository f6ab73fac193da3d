import type { Id } from '../../config/target.js'
import { type IdInput, idInputsOf } from '../../generate/id-inputs.js'
import { placesOf, withValue } from '../../json.js'
import { defineChecks } from '../../run/check.js'
import type { Run } from '../../run/run.js'
import { isPersonal, isPrivate } from '../../run/visibility.js'
import type { Tool } from '../../tools/tool.js'
import { declared, orSkip, Skip } from '../../verdict.js'
import { toolsUnderContract } from '../tools.js'
import { checkForeignId } from './foreign-id.js'
import { isTelling, makerOf, privateResources, resourcesOf } from './signs.js'

interface Suspect {
  name: string
  tool: Tool
  input: IdInput
}

/** How many resources are tried in an input whose name does not say which it takes. */
const MOST_GUESSES = 3

function undeclaredInputs(run: Run, tool: Tool): IdInput[] {
  return tool.fuzz ? idInputsOf(tool, Object.keys(run.contract.resources)) : []
}

function suspects(run: Run): Suspect[] {
  privateResources(run)
  const found = toolsUnderContract(run).flatMap((tool) =>
    undeclaredInputs(run, tool)
      .filter(({ resource }) => resource === undefined || isPrivate(run.contract, resource))
      .map((input) => ({ name: tool.name + input.pointer, tool, input })),
  )
  declared(found.length > 0, 'a tool with an input that looks like an id and is not in its ids')
  return found
}

/** The tool as it would be with the id declared. The example's other undeclared ids must be real too. */
function declaring(run: Run, { tool, input }: Suspect, resource: string, id: Id): Tool {
  const others = undeclaredInputs(run, tool).flatMap(({ pointer, resource }) =>
    resource && placesOf(tool.example, pointer).length > 0 ? [[pointer, resource]] : [],
  )
  return {
    ...tool,
    ids: { ...tool.ids, ...Object.fromEntries(others), [input.pointer]: resource },
    example: withValue(tool.example, input.path, input.isList ? [id] : id),
  }
}

/** Its own resources first. An acting tool gets only new ids, as it may remember one from an earlier run. */
function guessesFor(run: Run, tool: Tool): string[] {
  const isMade = (resource: string): boolean =>
    run.target.ids[resource]?.own === undefined && makerOf(run, resource) !== undefined
  const isRelated = (resource: string): number => Number(resourcesOf(run, tool).includes(resource))
  return privateResources(run)
    .filter((resource) => tool.kind === 'reading' || isMade(resource))
    .sort((a, b) => isRelated(b) - isRelated(a))
    .slice(0, MOST_GUESSES)
}

async function tryAs(run: Run, suspect: Suspect, resource: string): Promise<void> {
  const { name, input } = suspect
  const id = await run.owner.resources.readingId(resource)
  if (!input.resource && !isTelling(id)) throw new Skip(`The id of a ${resource} could name anything.`, 'contract')
  const tool = declaring(run, suspect, resource, id)
  if (tool.inputMistake(await run.owner.resources.inputFor(tool))) {
    throw new Skip(`The input does not take the id of a ${resource}.`, 'contract')
  }
  const guess = { name, tool, pointer: input.pointer, resource, guessed: true }
  await checkForeignId(run, guess, run.stranger)
  if (!isPersonal(run.contract, resource)) return
  // The account has now sent that id, and the server may remember it.
  run.owner.resources.renew(tool)
  await checkForeignId(run, guess, run.colleague)
}

export const undeclaredIdCheck = defineChecks(
  {
    id: 'isolation.undeclared-id',
    rule: "An input that looks like an id and is not in ids treats another's id like one that never existed.",
    needs: 'a private resource; keys.other',
  },
  suspects,
  async (run, suspect) => {
    const { tool, input } = suspect
    // Asked of the tool as it is declared: a guessed id must not make a destructive tool look safe to call.
    run.permissions.assertMayCall(tool)
    const tried: string[] = []
    let obstacle: Skip | undefined
    for (const resource of input.resource ? [input.resource] : guessesFor(run, tool)) {
      const outcome = await orSkip(() => tryAs(run, suspect, resource))
      if (outcome instanceof Skip) obstacle ??= outcome
      else tried.push(resource)
    }
    if (tried.length === 0) throw obstacle ?? new Skip('The kit can make no resource to try it with.', 'contract')
    return `Tried with ids of ${tried.join(', ')}.`
  },
)
