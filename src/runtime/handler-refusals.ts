import { Refusal, Refused } from './refusal.js'
import { fenceValues } from './untrusted.js'

const WAITING_CODES = ['upstream_limited', 'upstream_unavailable']

/** What a handler's or the database's `refuse` comes to. Undefined for a code that was not declared. */
export function declaredRefusal(
  declared: readonly string[],
  code: string,
  values: Record<string, unknown>,
): Refusal | undefined {
  if (WAITING_CODES.includes(code)) {
    // An upstream's Retry-After may be missing or a date; the shortest wait is still better than none.
    const seconds = Number(values.retryAfter)
    return new Refusal(code, { waitMs: Number.isFinite(seconds) ? seconds * 1000 : 0 })
  }
  if (code === 'not_found') return new Refusal(code, { values: { resource: String(values.resource) } })
  return declared.includes(code) ? new Refusal(code, { values: fenceValues(values) }) : undefined
}

export function refuserFor(declared: readonly string[]): (code: string, values?: Record<string, unknown>) => Error {
  return (code, values = {}) => {
    const refusal = declaredRefusal(declared, code, values)
    return refusal
      ? new Refused(refusal)
      : new Error(`The error "${code}" is not among those that the spec declares here.`)
  }
}
