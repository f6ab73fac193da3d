import { checkedWholeNumber, optional } from './input.js'

export interface Page {
  /** How many, newest first; all of them if left out. */
  limit?: number
  /** Only those older than the one with this id. */
  before?: number
}

export function checkedPage({ limit, before }: Page): { limit: number | null; before: number } {
  return {
    limit: optional(limit, (value) => checkedWholeNumber('limit', value, 1)) ?? null,
    before: optional(before, (value) => checkedWholeNumber('before', value)) ?? Number.MAX_SAFE_INTEGER,
  }
}
