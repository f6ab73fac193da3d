import type { Definition } from '../../definition/definition.js'
import type { Fields } from '../fields.js'
import { dailyLimitField, scopeChoices, scopeWords } from '../pages/fields.js'
import { type Content, type Html, html } from '../pages/html.js'
import type { Page } from '../pages/layout.js'
import { named, notice } from '../pages/parts.js'
import { formToken, type Viewer, whoIs } from '../sign-in/session.js'
import type { AppRequest } from './app-request.js'
import type { Standing } from './grants.js'
import { limitToShow, shownFields } from './since-shown.js'

/** Why the page is shown again. */
export interface Choices {
  status?: number
  /** A form with mistakes, which comes back as it was. */
  entered?: Fields
  /** An earlier form, of which only what is still safe comes back. */
  draft?: URLSearchParams
  warning?: string
}

const UNVERIFIED = 'This account is not verified yet. You can allow the app, but it will not work until the account is.'

function receiverOf({ protocol, hostname, host }: URL): string {
  if (protocol === 'https:' && hostname !== 'localhost') return host
  return ['http:', 'https:'].includes(protocol) ? 'An app on this device' : `Whatever opens ${protocol} links`
}

/** As the browser reads it, with a host in punycode: it is the one thing here that an app cannot make up. */
function destination(redirectUri: string): Html {
  const url = new URL(redirectUri)
  return html`<strong>${named(receiverOf(url))}</strong><small>${named(url.href)}</small>`
}

function scopeParts(definition: Definition, asked: string[], standing: Standing, { entered, draft }: Choices): Content {
  const { held, refused } = standing
  const added = asked.filter((scope) => !held.includes(scope))
  const kept = asked.filter((scope) => held.includes(scope))
  const unasked = held.filter((scope) => !asked.includes(scope) && Object.hasOwn(definition.scopes, scope))
  const wanted = draft?.getAll('scopes') ?? asked
  const ticked = entered?.form.getAll('scopes') ?? wanted.filter((scope) => !refused.includes(scope))
  const mistake = entered?.mistakeIn('scopes')
  const remarkOn = (scope: string): Content =>
    refused.includes(scope) &&
    html`<small class="remark">You did not allow this before. Tick it to allow it now.</small>`
  const legend = held.length > 0 ? 'New: it also asks to' : 'It will be able to'
  return [
    scopeChoices(definition, { legend, offered: added, ticked, mistake, remarkOn }),
    scopeChoices(definition, {
      legend: 'Already allowed',
      offered: kept,
      ticked,
      mistake: added.length > 0 ? undefined : mistake,
    }),
    unasked.length > 0 &&
      html`<fieldset><legend>Already allowed, and not part of this request</legend>
        ${unasked.map((scope) => html`<p class="held">${scopeWords(definition, scope)}</p>`)}</fieldset>`,
  ]
}

function question({ name: service }: Definition, { name, scopes }: AppRequest, { isConnected, held }: Standing): Html {
  if (!isConnected) return html`Allow ${named(name)} to use ${service}?`
  const wantsMore = scopes.some((scope) => !held.includes(scope))
  return wantsMore
    ? html`Give ${named(name)} more access to ${service}?`
    : html`Allow ${named(name)} to use ${service} again?`
}

export function consentPage(
  definition: Definition,
  viewer: Viewer,
  request: AppRequest,
  standing: Standing,
  choices: Choices,
): Page {
  const { status, entered, draft, warning } = choices
  const { name, publisher, redirectUri, scopes } = request
  const limit = entered?.form.get('dailyCredits') ?? limitToShow(draft, standing)
  // Changing account is a form of its own, so that Enter in a field means Allow.
  return {
    title: `Connect ${name}`,
    status,
    formLeavesSite: true,
    main: html`<div class="card">
      <h1>${question(definition, request, standing)}</h1>
      <p class="muted">The app chose this name itself. Allow it only if you just asked it to connect.</p>
      ${warning && notice('bad', warning)}
      ${!viewer.account.verified && notice('bad', UNVERIFIED)}
      <dl class="facts">
        <dt>Acts as</dt>
        <dd>${whoIs(viewer)}<button class="link" form="change" name="decision" value="change-account">Use another account</button></dd>
        ${publisher && html`<dt>Published by</dt><dd>${named(publisher)}</dd>`}
        <dt>Returns to</dt><dd>${destination(redirectUri)}</dd>
      </dl>
      <form method="post">
        ${formToken(viewer)}${shownFields(standing, entered?.form)}
        ${scopeParts(definition, scopes, standing, choices)}
        ${definition.credits && dailyLimitField('limit', limit, entered?.mistakeIn('dailyCredits'))}
        <div class="actions">
          <button class="primary" name="decision" value="allow">Allow</button>
          <button name="decision" value="deny">Deny</button>
        </div>
      </form>
      <form id="change" method="post">${formToken(viewer)}</form>
      <small>You can disconnect the app in Settings at any time.</small>
    </div>`,
  }
}
