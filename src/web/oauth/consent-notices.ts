import { hidden } from '../pages/fields.js'
import { type Content, html } from '../pages/html.js'
import type { Page } from '../pages/layout.js'
import { named, waysOn } from '../pages/parts.js'
import { type SignInSite, signInPage } from '../sign-in/page.js'
import { formToken, type Viewer } from '../sign-in/session.js'
import type { Site } from '../site.js'
import type { AppRequest } from './app-request.js'

// What stands at a consent page's address before anybody is signed in, and after the answer.

const ANSWERED = "The app's request is no longer open"

function card(title: string, text: Content, actions: Content): Page {
  return { title, formLeavesSite: true, main: html`<div class="card"><h1>${title}</h1><p>${text}</p>${actions}</div>` }
}

export function signInFirstPage(site: SignInSite, { name, interaction }: AppRequest): Page {
  const reason = html`<strong>${named(name)}</strong> wants to use ${site.definition.name} for you. Sign in, and you will be asked whether to allow it.`
  return signInPage(site, 401, 'Sign in', reason, { request: interaction.uid })
}

export function connectedPage({ definition, paths }: Pick<Site, 'definition' | 'paths'>, { name }: AppRequest): Page {
  const text = html`<strong>${named(name)}</strong> was allowed to use ${definition.name}. You can close this page and go back to the app, or disconnect it in Settings.`
  return card('The app is connected', text, waysOn([{ label: 'Open Settings', href: `${paths.keys}#apps` }]))
}

export function unfinishedPage(viewer: Viewer, { name }: AppRequest): Page {
  const text = html`You allowed <strong>${named(name)}</strong>, but it has not finished connecting.`
  const form = html`<form class="actions" method="post">
    ${formToken(viewer)}${hidden('resume', 'yes')}
    <button class="primary" name="decision" value="allow">Return to the app</button>
    <button name="decision" value="deny">Deny instead</button>
  </form>`
  return card(ANSWERED, text, form)
}

export function deniedPage({ name }: AppRequest): Page {
  const text = html`You denied <strong>${named(name)}</strong>. To allow it after all, start again from the app.`
  const form = html`<form class="actions" method="post"><button class="primary" name="decision" value="deny">Return to the app</button></form>`
  return card(ANSWERED, text, form)
}
