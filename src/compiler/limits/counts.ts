import type { Counted, MeterKind } from '../../definition/limits.js'
import { defaultsOf } from '../language.js'
import type { LimitSpec } from '../spec.js'

/** One thing that limits count. Its checks, its part of the page and its part in `diff` have tables of their own. */
interface Count {
  /** For sentences, in the singular. */
  noun: string
  /** The tools among which `kind`, `tools` and `except` choose, and the word that joins the noun to their names. */
  selects?: { among: 'all' | 'paid'; preposition: string }
  meters: readonly MeterKind[]
  /** What a limit has unless it says otherwise. Only a key that has a default here may be stated. */
  defaults: Pick<LimitSpec, 'refusal' | 'remember' | 'retryAfter'>
  /** What it comes to if fewer than `http.maxBatch` are admitted at once. */
  belowMaxBatch?: 'mistake' | 'batch_over_limit'
}

const { remember, retryAfter } = defaultsOf<LimitSpec>('limit')
const OVER_TIME: readonly MeterKind[] = ['sliding', 'fixed', 'bucket', 'calendar']
const CALLS = { noun: 'call', selects: { among: 'all', preposition: 'to' } } as const

export const COUNTS: Record<Counted, Count> = {
  requests: { noun: 'request', meters: OVER_TIME, defaults: { refusal: 'http' } },
  messages: { noun: 'message', meters: OVER_TIME, defaults: { refusal: 'http' }, belowMaxBatch: 'mistake' },
  calls: { ...CALLS, meters: OVER_TIME, defaults: { refusal: 'tool-error' }, belowMaxBatch: 'batch_over_limit' },
  'key-exchanges': { noun: 'new key exchange', meters: ['sliding'], defaults: { refusal: 'http', remember } },
  running: { ...CALLS, meters: ['level'], defaults: { refusal: 'tool-error', retryAfter } },
  credits: {
    noun: 'credit',
    selects: { among: 'paid', preposition: 'for' },
    meters: ['sliding', 'fixed', 'calendar'],
    defaults: { refusal: 'tool-error' },
  },
  keys: { noun: 'key', meters: ['level'], defaults: {} },
}
