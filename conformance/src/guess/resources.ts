import type { Resource } from '../config/contract.js'
import { listOf } from '../json.js'
import { resolve } from '../tools/schema.js'
import type { ListedTool } from '../tools/tool.js'
import { type Deed, meaningOf, singular, wordsIn } from './names.js'

/** What a list of tools suggests of the things that they handle. */
export interface ResourceGuesses {
  resources: Record<string, Resource>
  /** By tool, as a contract's `ids`. */
  ids: Record<string, Record<string, string>>
}

/** A required input such as `noteId`, or a plain `id` in `get_note`. */
function idsOf({ name, inputSchema = {} }: ListedTool): [string, string][] {
  const ownNoun = meaningOf(name)?.noun ?? singular(wordsIn(name).at(-1) ?? '')
  return listOf(resolve(inputSchema, inputSchema).required).flatMap((field): [string, string][] => {
    const words = /^[\w-]+$/.test(field) ? wordsIn(String(field)) : []
    const noun = words.slice(0, -1).join('_') || ownNoun
    return words.at(-1) === 'id' && noun ? [[`/${field}`, noun]] : []
  })
}

/** A resource is a noun whose id one tool takes, and that another makes or lists. */
export function guessResources(listing: ListedTool[]): ResourceGuesses {
  const takes = (tool: ListedTool, noun: string): boolean => idsOf(tool).some(([, taken]) => taken === noun)
  const toolThat = (deed: Deed, noun: string, takesId: boolean): string | undefined =>
    listing.find((tool) => {
      const meaning = meaningOf(tool.name)
      return meaning?.deed === deed && meaning.noun === noun && takes(tool, noun) === takesId
    })?.name

  const nouns = new Set(listing.flatMap((tool) => [...idsOf(tool).map(([, noun]) => noun), meaningOf(tool.name)?.noun]))
  const resources = new Map<string, Resource>()
  for (const noun of [...nouns].filter((noun): noun is string => Boolean(noun))) {
    const [maker, lister] = [
      toolThat('make', noun, false),
      toolThat('list', noun, false) ?? toolThat('read', noun, false),
    ]
    const isAddressed = listing.some((tool) => takes(tool, noun))
    const tool = maker ?? lister
    if (!tool || !(isAddressed || (maker && lister))) continue
    resources.set(noun, {
      source: { tool },
      read: toolThat('read', noun, true),
      remove: toolThat('remove', noun, true),
    })
  }
  const ids = listing.map((tool) => [
    tool.name,
    Object.fromEntries(idsOf(tool).filter(([, noun]) => resources.has(noun))),
  ])
  return { resources: Object.fromEntries(resources), ids: Object.fromEntries(ids) }
}
