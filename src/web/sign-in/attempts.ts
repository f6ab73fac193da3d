import type { Visit } from '../visit.js'
import { asRequestId, FLOW_SECONDS, MOST_AT_ONCE } from './waiting.js'

// Each sign-in at the provider has a cookie of its own, named by its `state`. So its answer counts only in the browser
// that began it, at any instance, whatever other tabs do.

export interface Attempt {
  state: string
  /** The app's request that waits for it. */
  request: string | undefined
  /** Gone once the provider has answered. The request stays, for a reload or Back. */
  secrets?: { nonce: string; verifier: string }
}

const PREFIX = 'oidc-'

export function keepAttempt(visit: Visit, { state, request, secrets }: Attempt): void {
  visit.setCookie(PREFIX + state, [request, secrets?.nonce, secrets?.verifier].join('.'), FLOW_SECONDS)
}

export function beginAttempt(visit: Visit, attempt: Attempt): void {
  // Browsers send the oldest first.
  for (const purpose of visit.cookiePurposes(PREFIX).slice(0, 1 - MOST_AT_ONCE)) visit.setCookie(purpose, '', 0)
  keepAttempt(visit, attempt)
}

/** The one that the provider's answer names. */
export function findAttempt(visit: Visit): Attempt | undefined {
  const state = visit.query.get('state') ?? ''
  if (!visit.cookiePurposes(PREFIX).includes(PREFIX + state)) return undefined
  const [request, nonce, verifier] = (visit.cookie(PREFIX + state) ?? '').split('.')
  return { state, request: asRequestId(request), secrets: nonce && verifier ? { nonce, verifier } : undefined }
}
