import { takeSignIn } from '../../store/sign-ins.js'
import { html } from '../pages/html.js'
import type { Page } from '../pages/layout.js'
import type { Paths } from '../paths.js'
import type { Visit } from '../visit.js'
import { signInPage } from './page.js'
import { formToken, isAccepted, signOutHere, startSession, type Viewer, viewerOf, whoIs } from './session.js'
import { pathAfterSignIn, takeWaiting } from './waiting.js'

export async function openLink(visit: Visit): Promise<Response> {
  const { site } = visit
  const token = visit.query.get('token')
  if (token === null && (await viewerOf(visit))) return visit.redirect(site.paths.keys)
  // Link checkers ask with HEAD, which must not use the link up.
  if (token === null || visit.incoming.method === 'HEAD') {
    return visit.show(signInPage(site, 200, 'You are signed out', 'Sign in to manage your keys and see their use.'))
  }

  await visit.throttle('sign-ins')
  const person = await takeSignIn(site.database, 'link', token.trim())
  if (person) {
    await startSession(visit, person)
    return visit.redirect(pathAfterSignIn(site.paths, takeWaiting(visit)))
  }
  const viewer = await viewerOf(visit)
  return visit.show(
    signInPage(site, 401, 'That link no longer works', 'It has been used, or it has expired.', { viewer }),
  )
}

function stillSignedInPage(paths: Paths, viewer: Viewer): Page {
  const title = 'You are still signed in'
  const main = html`<div class="card">
    <h1>${title}</h1>
    <p>That page was from an earlier sign-in, or from another site. You are signed in as ${whoIs(viewer)}.</p>
    <form class="actions" method="post" action="${paths.signOut}">
      ${formToken(viewer)}<button class="primary">Sign out</button><a class="button" href="${paths.keys}">Open Settings</a>
    </form>
  </div>`
  return { status: 403, title, main }
}

export async function signOut(visit: Visit): Promise<Response> {
  const form = await visit.readForm()
  const viewer = await viewerOf(visit)
  if (viewer && !(await isAccepted(visit, { viewer, form })))
    return visit.show(stillSignedInPage(visit.site.paths, viewer))
  // Also when a first click has ended the session: Chrome keeps pages for Back until it sees a cookie change.
  // Another site's form comes without the cookie too, and must not clear it.
  if (!visit.site.door.checkSource(visit.incoming)) await signOutHere(visit)
  return visit.redirect(visit.site.paths.signIn)
}
