import type { BuiltInCode } from '../definition/codes.js'
import type { Definition } from '../definition/definition.js'
import { fill } from '../definition/fill.js'
import type { CallerIds, DenialReason } from '../store/denials.js'
import type { SentenceValue } from './service.js'

export interface RefusalDetails {
  /** For the sentence's placeholders. */
  values?: Record<string, SentenceValue> | undefined
  waitMs?: number | undefined
  /** The name of the limit that refused. */
  limit?: string
  /** Why the token is no good. The caller is never told. */
  reason?: DenialReason
  /** Whose token it was, where the look-up refused one that it knows. */
  caller?: CallerIds | undefined
  /** That limit refused after admission and before any work, so the call is given back to the others. */
  uncounts?: boolean
  /** A phrase that takes the place of the code's sentence. */
  phrase?: string | undefined
  /** Phrases that follow the sentence, with the same values. */
  postscripts?: string[]
  /** Gives the sentence `{cost}`, and `{credits}` with its noun. */
  cost?: number
  /** An upstream may have acted, so the code's own advice to try again is replaced. */
  mayHaveHappened?: boolean
  /** An upstream has acted or may still be acting, so the call uses up its `idempotencyKey`. */
  leavesEffects?: boolean
  /** Added to an HTTP refusal's `error.data`. */
  data?: Record<string, unknown>
  headers?: Record<string, string>
}

/** As a wait is told: never too short, and never 0. */
export const wholeSeconds = (ms: number): number => Math.max(1, Math.ceil(ms / 1000))

/** A reason to say no, not yet worded or shaped. Not an Error: a flood of them should cost no stack traces. */
export class Refusal {
  /** In whole seconds. */
  readonly retryAfter: number | undefined

  constructor(
    readonly code: BuiltInCode | (string & {}),
    readonly details: RefusalDetails = {},
  ) {
    this.retryAfter = details.waitMs === undefined ? undefined : wholeSeconds(details.waitMs)
  }

  sentence({ sentences, phrases }: Definition): string {
    const values = { ...this.details.values }
    if (this.retryAfter !== undefined) {
      values.retryAfter = this.retryAfter
      values.wait = fill(this.retryAfter === 1 ? phrases.second : phrases.seconds, { count: this.retryAfter })
    }
    const { cost } = this.details
    if (cost !== undefined) {
      values.cost = cost
      values.credits = fill(cost === 1 ? phrases.credit : phrases.credits, { count: cost })
    }
    const phrase = this.details.mayHaveHappened ? 'outcomeUnknown' : this.details.phrase
    let template = phrase ? phrases[phrase] : sentences[this.code]
    for (const postscript of this.details.postscripts ?? []) template += ` ${phrases[postscript]}`
    return fill(template, values)
  }
}

/** Carries a refusal out of a handler. */
export class Refused extends Error {
  constructor(readonly refusal: Refusal) {
    super(refusal.code)
  }
}

export function outageRefusal(code: 'unavailable' | 'overloaded', { http }: Definition): Refusal {
  return new Refusal(code, { waitMs: http.outageRetryMs })
}

/** To the second, as people and models read it best. */
export function timeInSentence(time: Date | string): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, 'Z')
}
