import { checkedWholeNumber, optional } from './input.js'
import { assertOptions, type OptionRules } from './options.js'

export interface Page {
  /** How many, newest first; all of them if left out. */
  limit?: number
  /** Only those older than the one with this id. */
  before?: number
}

const PAGE: OptionRules<Page> = { limit: null, before: null }

export function checkedPage(page: Page): { limit: number | null; before: number } {
  assertOptions(page, PAGE)
  const { limit, before } = page
  return {
    limit: optional(limit, (value) => checkedWholeNumber('limit', value, 1)) ?? null,
    before: optional(before, (value) => checkedWholeNumber('before', value)) ?? Number.MAX_SAFE_INTEGER,
  }
}
