import type { Paths } from '../paths.js'
import type { Visit } from '../visit.js'

// The apps' requests that wait in this browser for a sign-in, so that one goes on after it, in whichever tab.

/** How long a sign-in or a consent may take, from its first page to its last. */
export const FLOW_SECONDS = 30 * 60
/** Of requests and of sign-ins at a provider, since each makes the browser's cookies longer. */
export const MOST_AT_ONCE = 8
const REQUEST_ID = /^[\w-]{1,64}$/

/** For an id that comes from the browser, and goes into a path. */
export const asRequestId = (text: string | null | undefined): string | undefined =>
  text && REQUEST_ID.test(text) ? text : undefined

export const pathAfterSignIn = (paths: Paths, request: string | undefined): string =>
  request ? `${paths.consent}/${request}` : paths.keys

function waitingIn(visit: Visit): string[] {
  const start = `${visit.site.paths.consent}/`
  const paths = (visit.cookie('return') ?? '').split(' ').filter((path) => path.startsWith(start))
  return paths.map((path) => path.slice(start.length)).filter(asRequestId)
}

const besides = (visit: Visit): string[] => waitingIn(visit).filter((request) => request !== visit.id)

function keep(visit: Visit, requests: string[]): void {
  const paths = requests.slice(-MOST_AT_ONCE).map((request) => pathAfterSignIn(visit.site.paths, request))
  visit.setCookie('return', paths.join(' '), requests.length > 0 ? FLOW_SECONDS : 0)
}

export function returnHereLater(visit: Visit): void {
  keep(visit, [...besides(visit), visit.id])
}

export function forgetReturn(visit: Visit): void {
  if (waitingIn(visit).includes(visit.id)) keep(visit, besides(visit))
}

/** The latest. The others go on in their own tabs. */
export function takeWaiting(visit: Visit): string | undefined {
  if (visit.cookie('return') !== undefined) keep(visit, [])
  return waitingIn(visit).at(-1)
}
