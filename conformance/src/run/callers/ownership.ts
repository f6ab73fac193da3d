import { SAYS_TEST } from '../../generate/harmless.js'
import { meaningOf, snakeCased } from '../../guess/names.js'
import { isObject, leavesOf, valueAt } from '../../json.js'
import { patternFor } from '../../secrets.js'
import type { Tool } from '../../tools/tool.js'
import type { Reply } from '../../wire/http.js'
import { outputOf, succeeded } from '../../wire/messages.js'
import type { Context } from '../context.js'
import { isSameId } from '../ids.js'
import type { Made } from './belongings.js'

/** A tool that the kit may call, and whose name says that it lists the resource. */
export function listerOf({ tools, permissions }: Context, resource: string): Tool | undefined {
  const lists = ({ name, ids }: Tool): boolean => {
    const { deed, noun } = meaningOf(name) ?? {}
    return (
      (deed === 'list' || deed === 'read') && noun === snakeCased(resource) && !Object.values(ids).includes(resource)
    )
  }
  return permissions.harmlessAmong(tools.filter(lists))
}

/** A shorter one could be in anybody's. */
const SHORTEST_TEXT = 6

function isKitsText({ texts }: Made, value: unknown): boolean {
  if (typeof value !== 'string') return false
  return SAYS_TEST.test(value) || texts.some((text) => text.length >= SHORTEST_TEXT && value.includes(text))
}

/** Whether the record or line that has the id also has the kit's own text. */
function showsBeside(reply: Reply, made: Made): boolean {
  const { id } = made
  const output = outputOf(reply)
  const isOwnText = (value: unknown): boolean => isKitsText(made, value)
  if (typeof output === 'string') {
    return output.split('\n').some((line) => isOwnText(line) && patternFor(String(id)).test(line))
  }
  return leavesOf(output)
    .filter(([path, leaf]) => isSameId(leaf, id) && /id$/i.test(String(path.at(-1))))
    .map(([path]) => valueAt(output, path.slice(0, -1)))
    .some((record) => isObject(record) && Object.values(record).some(isOwnText))
}

/** The kit changes or removes a thing with a guessed id only once the server has shown the kit's text under that id. */
export async function isShownToBeOwn(run: Context, made: Made, ask: (tool: Tool) => Promise<Reply>): Promise<boolean> {
  const { resource } = made
  const reader = run.permissions.harmlessAmong(
    run.tools.filter(({ name }) => name === run.contract.resources[resource]?.read),
  )
  if (reader) {
    const reply = await ask(reader)
    return succeeded(reply) && leavesOf(outputOf(reply)).some(([, leaf]) => isKitsText(made, leaf))
  }
  const lister = listerOf(run, resource)
  if (lister) return showsBeside(await ask(lister), made)
  // A sentence that repeats the text may hold any number.
  return typeof outputOf(made.reply) === 'object' && showsBeside(made.reply, made)
}
