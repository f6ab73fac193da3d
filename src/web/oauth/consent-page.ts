import type { Definition } from '../../runtime/definition.js'
import { type Html, html } from '../pages/html.js'
import type { Page } from '../pages/layout.js'
import { dailyLimitField, named, notice, scopeChoices } from '../pages/parts.js'
import { formToken, type Viewer, whoIs } from '../sign-in/session.js'

export interface AppRequest {
  name: string
  /** The host of the app's metadata document, if it has one. */
  publisher: string | undefined
  redirectUri: string
  scopes: string[]
}

export interface Choices {
  scopes: string[]
  dailyCredits: string | null
  mistake?: string
}

function receiverOf({ protocol, hostname, host }: URL): string {
  if (protocol === 'https:' && hostname !== 'localhost') return host
  return ['http:', 'https:'].includes(protocol) ? 'An app on this device' : `Whatever opens ${protocol} links`
}

/** As the browser reads it, with a host in punycode: it is the one thing here that an app cannot make up. */
function destination(redirectUri: string): Html {
  const url = new URL(redirectUri)
  return html`<strong>${named(receiverOf(url))}</strong><small>${named(url.href)}</small>`
}

export function consentPage(definition: Definition, viewer: Viewer, request: AppRequest, choices: Choices): Page {
  const { name, publisher, redirectUri, scopes } = request
  return {
    title: `Connect ${name}`,
    status: choices.mistake ? 400 : 200,
    formLeavesSite: true,
    main: html`<form class="card" method="post">
      <h1>Allow ${named(name)} to use ${definition.name}?</h1>
      <p class="muted">The app chose this name itself. Allow it only if you just asked it to connect.</p>
      ${choices.mistake && notice('bad', choices.mistake)}
      <dl class="facts">
        <dt>Acts as</dt><dd>${whoIs(viewer)}</dd>
        ${publisher && html`<dt>Published by</dt><dd>${named(publisher)}</dd>`}
        <dt>Returns to</dt><dd>${destination(redirectUri)}</dd>
      </dl>
      ${formToken(viewer)}
      ${scopeChoices(definition, 'It will be able to', scopes, choices.scopes)}
      ${definition.credits && dailyLimitField('limit', choices.dailyCredits)}
      <div class="actions">
        <button class="primary" name="decision" value="allow">Allow</button>
        <button name="decision" value="deny" formnovalidate>Deny</button>
      </div>
      <small>You can disconnect the app in Settings at any time.</small>
    </form>`,
  }
}
