import { createHmac } from 'node:crypto'
import type { AccountRecord } from '../../operations/accounts.js'
import { createSignIn, findSession, LIFETIME_SECONDS, type Person, takeSignIn } from '../../store/sign-ins.js'
import { hashToken } from '../../store/tokens.js'
import { hidden } from '../pages/fields.js'
import { type Html, html } from '../pages/html.js'
import { named } from '../pages/parts.js'
import { Problem } from '../pages/problem.js'
import type { Visit } from '../visit.js'

export interface Viewer {
  account: AccountRecord
  /** Null for someone who acts for the whole account. */
  user: string | null
  /** Proves that a form came from one of our pages. It follows from the session, so nothing more is stored. */
  formToken: string
}

export async function viewerOf(visit: Visit): Promise<Viewer | undefined> {
  const token = visit.cookie('session')
  const person = token && (await findSession(visit.site.database, token))
  if (!person) return undefined
  const account = await visit.site.operations.accounts.get({ id: person.accountId })
  return { account, user: person.user, formToken: hashToken(`form ${token}`) }
}

export const isPerson = ({ account, user }: Viewer, person: Person): boolean =>
  person.accountId === account.id && person.user === user

async function endSession(visit: Visit): Promise<void> {
  const token = visit.cookie('session')
  if (token) await takeSignIn(visit.site.database, 'session', token)
}

export async function signOutHere(visit: Visit): Promise<void> {
  await endSession(visit)
  visit.setCookie('session', '', 0)
}

export async function startSession(visit: Visit, person: Person): Promise<void> {
  await endSession(visit)
  const { token } = await createSignIn(visit.site.database, 'session', person)
  visit.setCookie('session', token, LIFETIME_SECONDS.session)
}

/** Hex that only this session can make from these values, and that says nothing of the session. */
export function sealed(visit: Visit, ...values: unknown[]): string {
  return createHmac('sha256', visit.cookie('session') as string)
    .update(JSON.stringify(values))
    .digest('hex')
}

export const formToken = (viewer: Viewer): Html => hidden('csrf', viewer.formToken)

export const whoIs = ({ account, user }: Viewer): Html =>
  html`${user !== null && html`${named(user)} at `}${named(account.name)}`

export interface Submission {
  viewer: Viewer
  form: URLSearchParams
}

/** Whether a form came from a page of the viewer's present session. It then counts toward their limit of forms. */
export async function isAccepted(visit: Visit, { viewer, form }: Submission): Promise<boolean> {
  // Hashes are compared, so the time taken says nothing of the token.
  const isOurs = hashToken(form.get('csrf') ?? '') === hashToken(viewer.formToken)
  if (!isOurs || visit.site.door.checkSource(visit.incoming)) return false
  await visit.throttle('forms', `${viewer.account.id} ${viewer.user}`)
  return true
}

/** Settings' only way to a form's fields, so that no route can forget the check. */
export async function submittedForm(visit: Visit): Promise<Submission> {
  const form = await visit.readForm()
  const viewer = await viewerOf(visit)
  if (!viewer) throw new Problem(401, 'You are signed out', 'Nothing was changed. Open Settings to sign in again.')
  if (await isAccepted(visit, { viewer, form })) return { viewer, form }
  const advice =
    'It is from an earlier sign-in, or from another site. Nothing was changed. Open Settings and try again.'
  throw new Problem(403, 'That form was not accepted', advice)
}
