import { takeSignIn } from '../../store/sign-ins.js'
import { html } from '../pages/html.js'
import { PATHS } from '../paths.js'
import type { Visit } from '../visit.js'
import { signInPage } from './page.js'
import { signOutHere, startSession, submittedForm, viewerOf, whoIs } from './session.js'

export async function openLink(visit: Visit): Promise<Response> {
  const { runtime } = visit
  const token = visit.query.get('token')
  if (token === null && (await viewerOf(visit))) return visit.redirect(PATHS.keys)
  // Link checkers ask with HEAD, which must not use the link up.
  if (token === null || visit.incoming.method === 'HEAD') {
    return visit.show(signInPage(runtime, 200, 'You are signed out', 'Sign in to manage your keys and see their use.'))
  }

  await visit.throttle('sign-ins')
  const person = await takeSignIn(runtime.database, 'link', token.trim())
  if (person) return startSession(visit, person)
  const viewer = await viewerOf(visit)
  const wayOn =
    viewer &&
    html`<p class="after">You are signed in as ${whoIs(viewer)}. <a href="${PATHS.keys}">Open Settings</a></p>`
  return visit.show(
    signInPage(runtime, 401, 'That link no longer works', 'It has been used, or it has expired.', wayOn),
  )
}

export async function signOut(visit: Visit): Promise<Response> {
  if (await viewerOf(visit)) {
    await submittedForm(visit)
    await signOutHere(visit)
  }
  return visit.redirect(PATHS.signIn)
}
