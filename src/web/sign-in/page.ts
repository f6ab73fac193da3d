import type { Runtime } from '../../runtime/runtime.js'
import { LIFETIME_SECONDS } from '../../store/sign-ins.js'
import { type Content, type Html, html } from '../pages/html.js'
import type { Page } from '../pages/layout.js'
import { copyable } from '../pages/parts.js'
import { PATHS } from '../paths.js'
import type { Visit } from '../visit.js'

function howToSignIn({ settings, definition }: Runtime): Html {
  const destination = settings.oidcIssuer ? PATHS.provider : settings.signInUrl
  if (destination) return html`<p class="actions"><a class="button primary" href="${destination}">Sign in</a></p>`
  return html`<p>
      You sign in with a link that works once, within ${LIFETIME_SECONDS.link / 60} minutes. Get one from
      whoever runs ${definition.name}, and open it in this browser.
    </p>
    ${copyable('command', 'If that is you, run', `lintel accounts link ACCOUNT --service ${definition.folder}`)}`
}

export function signInPage(runtime: Runtime, status: number, title: string, reason: Content): Page {
  return { status, title, main: html`<div class="card"><h1>${title}</h1><p>${reason}</p>${howToSignIn(runtime)}</div>` }
}

/** The answer to a browser that is not signed in. */
export function askToSignIn(visit: Visit, reason: Content): Response {
  const { oidcIssuer } = visit.runtime.settings
  return oidcIssuer ? visit.redirect(PATHS.provider) : visit.show(signInPage(visit.runtime, 401, 'Sign in', reason))
}
