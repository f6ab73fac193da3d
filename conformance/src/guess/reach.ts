import { listOf } from '../json.js'
import { resolve } from '../tools/schema.js'
import type { ListedTool } from '../tools/tool.js'
import { meaningOf, singular, wordsIn } from './names.js'

const OUTWARD_NAMES =
  /^(web|internet|https?|ur[li]s?|browser?|scrape|crawl|fetch|download|news|weather|forecast|price|send|sms|tweets?|webhook|ping)$/
const OUTWARD_INPUTS = /^(ur[li]s?|href|link|website|domain|host|hostname|endpoint|query|q)$/
const OUTWARD_PROSE = /\b(web|website|internet|online|external|third.party|API|scrap(e|es|ing)|crawl(s|ing)?)\b/i
const AUDIENCE_VERBS = /^(post|send|publish|reply|comment|share|announce|broadcast|invite|notify)$/

/**
 * MCP takes a tool without `openWorldHint` to reach outside its service. So does the kit, unless nothing points outside
 * and the tool either needs no input or handles things that the server itself keeps.
 */
export function seemsClosedWorld(tool: ListedTool, listing: ListedTool[]): boolean {
  const { name, description, inputSchema = {} } = tool
  const { properties = {}, required } = resolve(inputSchema, inputSchema)
  const words = wordsIn(name)
  if (words.some((word) => OUTWARD_NAMES.test(word)) || OUTWARD_PROSE.test(String(description ?? ''))) return false

  const keptNouns = listing.flatMap(({ name }) => {
    const { deed = '', noun } = meaningOf(name) ?? {}
    return noun && ['make', 'change', 'remove'].includes(deed) ? [`_${noun}_`] : []
  })
  const spelled = (text: string): string => `_${wordsIn(text).map(singular).join('_')}_`
  const handlesKept = [name, ...listOf(required)].some((text) =>
    keptNouns.some((noun) => spelled(String(text)).includes(noun)),
  )
  const pointsOutside = Object.entries(properties).some(([field, schema]) => {
    const word = wordsIn(field).at(-1) ?? ''
    // A search of what the server keeps stays inside.
    const isSearch = word === 'query' || word === 'q'
    return (
      (OUTWARD_INPUTS.test(word) && !(isSearch && handlesKept)) ||
      /^(ur[il]|hostname)$/.test(resolve(schema, inputSchema).format ?? '')
    )
  })
  return !pointsOutside && (handlesKept || listOf(required).length === 0)
}

export function seemsToAddressOthers(name: string): boolean {
  return wordsIn(name).some((word) => AUDIENCE_VERBS.test(word))
}
