import type { Method } from '../protocol/method.js'
import { Refusal } from '../refusal.js'

/** For what every caller gets alike. A deploy may change it. */
export const CACHE_HINTS = { ttlMs: 0, cacheScope: 'public' }

/** `field` is the one that the result gives the items in. */
export function emptyList(field: string): Method {
  return {
    era: 'both',
    errandOf: null,
    // There is one page, so no cursor can be one of ours.
    answer: ({ cursor }, isModern) =>
      cursor == null ? { [field]: [], ...(isModern && CACHE_HINTS) } : new Refusal('invalid_params'),
  }
}

/** The modern era declares the empty lists, so asking for one of their items is no unknown method. */
export const itemOfEmptyList: Method = { era: 'modern', errandOf: null, answer: () => new Refusal('invalid_params') }
