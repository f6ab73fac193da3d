import { LIFETIME_SECONDS } from '../../store/sign-ins.js'
import { type Content, type Html, html } from '../pages/html.js'
import type { Page } from '../pages/layout.js'
import { copyable, waysOn } from '../pages/parts.js'
import { type Paths, providerPath } from '../paths.js'
import type { Site } from '../site.js'
import type { Visit } from '../visit.js'
import { type Viewer, whoIs } from './session.js'
import { pathAfterSignIn } from './waiting.js'

export type SignInSite = Pick<Site, 'definition' | 'settings' | 'paths'>

function howToSignIn({ settings, definition, paths }: SignInSite, request: string | undefined): Html {
  // Whoever sees this page signed out or was refused, and the provider would send the same person straight back.
  const href = settings.oidcIssuer ? providerPath(paths, { afresh: true, request }) : settings.signInUrl
  if (href) return waysOn([{ label: 'Sign in', href }])
  return html`<p>
      You sign in with a link that works once, within ${LIFETIME_SECONDS.link / 60} minutes. Get one from
      whoever runs ${definition.name}, and open it in this browser.
    </p>
    ${copyable('command', 'If that is you, run', `lintel accounts link ACCOUNT --service ${definition.folder}`)}`
}

function cancelForm(paths: Paths, request: string): Html {
  return html`<form class="actions" method="post" action="${pathAfterSignIn(paths, request)}"><button name="decision" value="deny">Cancel and return to the app</button></form>`
}

function stillSignedIn(paths: Paths, viewer: Viewer, request: string | undefined): Html {
  const label = request ? "Go on to the app's request" : 'Open Settings'
  return html`<p class="after">You are signed in as ${whoIs(viewer)}. <a href="${pathAfterSignIn(paths, request)}">${label}</a></p>`
}

/** `request` is the id of an app's request that waits for the sign-in, and `viewer` is whoever is signed in already. */
export function signInPage(
  site: SignInSite,
  status: number,
  title: string,
  reason: Content,
  { request, viewer }: { request?: string; viewer?: Viewer } = {},
): Page {
  const ways = [
    howToSignIn(site, request),
    request && cancelForm(site.paths, request),
    viewer && stillSignedIn(site.paths, viewer, request),
  ]
  const main = html`<div class="card"><h1>${title}</h1><p>${reason}</p>${ways}</div>`
  return { status, title, main, formLeavesSite: request !== undefined }
}

/** The answer to a browser that is not signed in, unless a provider can sign it in without a page of ours. */
export function askToSignIn(visit: Visit, page: Page, request?: string): Response {
  const { settings, paths } = visit.site
  return settings.oidcIssuer ? visit.redirect(providerPath(paths, { afresh: false, request })) : visit.show(page)
}
