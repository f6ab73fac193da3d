import { resolve } from '../generate/schema.js'
import type { ListedTool } from '../run/catalog.js'
import { wordsIn } from './names.js'

const OUTWARD_NAMES =
  /^(web|internet|https?|ur[li]s?|browser?|scrape|crawl|fetch|download|google|news|weather|forecast|geocode|sms|tweet|webhook|ping|dns|whois)$/
const OUTWARD_INPUTS = /^(ur[li]s?|href|link|website|domain|host|hostname|endpoint)$/
const OUTWARD_PROSE = /\b(web|website|internet|online|external|third.party|scrap(e|es|ing)|crawl(s|ing)?)\b/i
const SENDS_MAIL = /\b(send|forward)\b.*\b(e?mail|message|invite)/
const AUDIENCE_VERBS = /^(post|send|publish|reply|comment|share|announce|broadcast|invite|notify)$/

/** For a tool without the hint: whether anything about it points outside its service. */
export function seemsOpenWorld({ name, description, inputSchema = {} }: ListedTool): boolean {
  const inputs = Object.entries(resolve(inputSchema, inputSchema).properties ?? {})
  const takesAddress = inputs.some(
    ([field, schema]) =>
      OUTWARD_INPUTS.test(wordsIn(field).at(-1) ?? '') ||
      /^(uri|url|hostname)$/.test(resolve(schema, inputSchema).format ?? ''),
  )
  const words = wordsIn(name)
  const isNamedSo = words.some((word) => OUTWARD_NAMES.test(word)) || SENDS_MAIL.test(words.join(' '))
  return takesAddress || isNamedSo || OUTWARD_PROSE.test(String(description ?? ''))
}

export function seemsToAddressOthers(name: string): boolean {
  return wordsIn(name).some((word) => AUDIENCE_VERBS.test(word))
}
