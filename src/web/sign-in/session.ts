import type { AccountRecord } from '../../operations/accounts.js'
import { createSignIn, findSession, LIFETIME_SECONDS, type Person, takeSignIn } from '../../store/sign-ins.js'
import { hashToken } from '../../store/tokens.js'
import { type Html, html } from '../pages/html.js'
import { named } from '../pages/parts.js'
import { Problem } from '../pages/problem.js'
import { PATHS } from '../paths.js'
import type { Visit } from '../visit.js'

export interface Viewer {
  account: AccountRecord
  /** Null for someone who acts for the whole account. */
  user: string | null
  /** Proves that a form came from one of our pages. It follows from the session, so nothing more is stored. */
  formToken: string
}

/** How long a sign-in or a consent may take, from its first page to its last. */
export const FLOW_SECONDS = 30 * 60
const CONSENT_PAGE = new RegExp(`^${PATHS.consent}/[\\w-]+$`)

export async function viewerOf(visit: Visit): Promise<Viewer | undefined> {
  const token = visit.cookie('session')
  const person = token && (await findSession(visit.runtime.database, token))
  if (!person) return undefined
  const account = await visit.operations.accounts.get({ id: person.accountId })
  return { account, user: person.user, formToken: hashToken(`form ${token}`) }
}

/** So that an app's request goes on once this browser is signed in, in whichever tab. */
export function returnHereLater(visit: Visit): void {
  visit.setCookie('return', visit.event.url.pathname, FLOW_SECONDS)
}

export async function endSession(visit: Visit): Promise<void> {
  const token = visit.cookie('session')
  if (token) await takeSignIn(visit.runtime.database, 'session', token)
}

export async function startSession(visit: Visit, person: Person): Promise<Response> {
  await endSession(visit)
  const { token } = await createSignIn(visit.runtime.database, 'session', person)
  visit.setCookie('session', token, LIFETIME_SECONDS.session)
  const waiting = visit.cookie('return')
  if (waiting !== undefined) visit.setCookie('return', '', 0)
  return visit.redirect(waiting && CONSENT_PAGE.test(waiting) ? waiting : PATHS.keys)
}

export const formToken = (viewer: Viewer): Html => html`<input type="hidden" name="csrf" value="${viewer.formToken}">`

export const whoIs = ({ account, user }: Viewer): Html =>
  html`${user !== null && html`${named(user)} at `}${named(account.name)}`

/** The only way to a form's fields, so that no route can forget the check. */
export async function submittedForm(visit: Visit): Promise<{ viewer: Viewer; form: URLSearchParams }> {
  const form = await visit.readForm()
  const viewer = await viewerOf(visit)
  if (!viewer) throw new Problem(401, 'You are signed out', 'Nothing was changed. Open Settings to sign in again.')
  // Hashes are compared, so the time taken says nothing of the token.
  const isOurs = hashToken(form.get('csrf') ?? '') === hashToken(viewer.formToken)
  if (!isOurs || visit.runtime.door.checkSource(visit.incoming)) {
    const advice = 'It is out of date, or came from another site. Nothing was changed. Reload the page and try again.'
    throw new Problem(403, 'That form was not accepted', advice)
  }
  await visit.throttle('forms', `${viewer.account.id} ${viewer.user}`)
  return { viewer, form }
}
