import type { Runtime } from '../../runtime/runtime.js'
import { LIFETIME_SECONDS } from '../../store/sign-ins.js'
import { type Content, type Html, html } from '../pages/html.js'
import type { Page } from '../pages/layout.js'
import { copyable, waysOn } from '../pages/parts.js'
import { PATHS } from '../paths.js'
import type { Visit } from '../visit.js'

function howToSignIn({ settings, definition }: Runtime): Html {
  // Whoever sees this page signed out or was refused, and the provider would send the same person straight back.
  const href = settings.oidcIssuer ? PATHS.providerAfresh : settings.signInUrl
  if (href) return waysOn([{ label: 'Sign in', href }])
  return html`<p>
      You sign in with a link that works once, within ${LIFETIME_SECONDS.link / 60} minutes. Get one from
      whoever runs ${definition.name}, and open it in this browser.
    </p>
    ${copyable('command', 'If that is you, run', `lintel accounts link ACCOUNT --service ${definition.folder}`)}`
}

export function signInPage(runtime: Runtime, status: number, title: string, reason: Content, end?: Content): Page {
  const main = html`<div class="card"><h1>${title}</h1><p>${reason}</p>${howToSignIn(runtime)}${end}</div>`
  return { status, title, main }
}

/** The answer to a browser that is not signed in, unless a provider can sign it in without a page of ours. */
export function askToSignIn(visit: Visit, page: Page): Response {
  return visit.runtime.settings.oidcIssuer ? visit.redirect(PATHS.provider) : visit.show(page)
}
