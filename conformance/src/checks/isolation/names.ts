import type { Id } from '../../config/target.js'
import { isPublicName, namesOf, type Text, withNewTexts } from '../../generate/variations.js'
import { type JsonObject, leavesOf, valueAt, withValue } from '../../json.js'
import { defineChecks } from '../../run/check.js'
import { idIn, isSameId } from '../../run/ids.js'
import { probeQuotas } from '../../run/quotas.js'
import type { Run } from '../../run/run.js'
import type { Tool } from '../../tools/tool.js'
import { declared, Failure, orSkip, Skip, Warning } from '../../verdict.js'
import type { Reply } from '../../wire/http.js'
import { isRefusal, isSentence, outputOf, succeeded, wordsOf } from '../../wire/messages.js'
import { viewerOf, viewOf } from '../snapshot.js'
import { makerOf, privateResources, readers } from './signs.js'

const MOST_SINGLE_NAMES = 3

/** The resources that an acting tool makes from some text. Made-up names must not reach the outside world. */
function namedResources(run: Run): string[] {
  return privateResources(run).filter((resource) => {
    const tool = makerOf(run, resource)
    return tool && !tool.openWorld && namesOf(tool, tool.example ?? {}).length > 0
  })
}

/** The owner makes one with new names: all of them at once, or else the first that the tool lets it change. */
async function takeNames(run: Run, tool: Tool): Promise<{ names: Text[]; input: JsonObject }> {
  const example = await run.owner.resources.freshInputFor(tool, { lean: true })
  const all = namesOf(tool, example)
  const singles = all.length > 1 ? all.slice(0, MOST_SINGLE_NAMES).map((name) => [name]) : []
  let reply: Reply | undefined
  for (const names of [all, ...singles]) {
    const input = withNewTexts(tool, example, names)
    reply = await run.owner.call(tool, input)
    if (succeeded(reply)) return { names, input }
  }
  await probeQuotas(run, reply)
  throw new Skip(`${tool.name} takes no names but its example's.`, 'circumstance', reply)
}

/** Whether the stranger finds its resource, by its id or in a list. */
async function isFound(run: Run, resource: string, id: Id): Promise<boolean> {
  const viewer = viewerOf(run, resource)
  if (viewer && Object.values(viewer.ids).includes(resource)) {
    return succeeded(await viewOf(run.stranger, viewer, resource, id))
  }
  const lists = readers(run).filter(({ cost, ids }) => !cost && !Object.values(ids).includes(resource))
  for (const list of lists) {
    const reply = await orSkip(() => viewOf(run.stranger, list, resource, id))
    if (!(reply instanceof Skip) && leavesOf(outputOf(reply)).some(([, leaf]) => isSameId(leaf, id))) return true
  }
  return false
}

async function checkNames(run: Run, resource: string): Promise<void> {
  const { stranger, contract } = run
  const source = declared(contract.resources[resource]?.source, `resources.${resource}.source`)
  const tool = run.tool(source.tool)
  const own = (): Promise<JsonObject> => stranger.resources.freshInputFor(tool, { lean: true })
  const { names, input: taken } = await takeNames(run, tool)

  /** The stranger sends the owner's names, but for those that it changes. */
  const make = async (changed: Text[]): Promise<Reply> => {
    const same = names.reduce((input, { path }) => withValue(input, path, valueAt(taken, path)), await own())
    return stranger.call(tool, withNewTexts(tool, same, changed))
  }
  const idOf = (reply: Reply): Id | undefined => idIn(reply, { resource, source, tool })
  const exists = async (reply: Reply): Promise<boolean> => {
    const id = idOf(reply)
    return id !== undefined && (await orSkip(() => isFound(run, resource, id))) === true
  }

  const twin = await make([])
  if (await exists(twin)) return
  const expected = `a ${resource} of its own, whatever names another account has taken`
  const publicNames = names.filter(isPublicName)
  const deliberate = isRefusal(twin) && !isSentence(wordsOf(twin), contract.sentences.internal)
  if (deliberate && publicNames.length > 0 && succeeded(await make(publicNames))) {
    const fields = publicNames.map(({ path }) => path.join('/')).join(' or ')
    throw new Warning(`${expected}, unless ${fields} is meant to be unique over all accounts`, twin)
  }
  const control = await make(names)
  if (idOf(control) === undefined) {
    await probeQuotas(run, control)
    throw new Skip(`The other account cannot make a ${resource} of any name.`, 'circumstance', control)
  }
  if (idOf(twin) === undefined) {
    // A refusal may have been a passing one, such as a limit's.
    if (await exists(await make([]))) return
    throw new Failure(expected, twin)
  }
  // Both may be slow to show, or have no tool that shows them.
  if (!(await exists(control)) || (await exists(twin))) return
  throw new Failure(expected, twin, `a result, but no ${resource} that the other account can find`)
}

export const namesCheck = defineChecks(
  {
    id: 'isolation.unique-names',
    rule: 'A name that one account has taken is still free for another. A warning for a refused slug, address or the like.',
    needs: 'a private resource with a source; keys.other',
  },
  namedResources,
  checkNames,
)
