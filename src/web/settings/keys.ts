import { randomUUID } from 'node:crypto'
import { dailyDefaultOf } from '../../definition/credits.js'
import type { KeyCap } from '../../operations/key-caps.js'
import { clientConfiguration } from '../client-configuration.js'
import { type Fields, LIFETIMES, LONGEST_NAME } from '../fields.js'
import { resourceOf } from '../oauth/resource.js'
import { dailyLimitField, describedBy, hidden, mistakeAt, scopeChoices } from '../pages/fields.js'
import { counted, number, time } from '../pages/format.js'
import { type Content, type Html, html } from '../pages/html.js'
import { copyable, named, table } from '../pages/parts.js'
import { formToken, type Viewer } from '../sign-in/session.js'
import type { Site } from '../site.js'
import { ENDED_LISTS, type KeyRow, LONGEST_SEARCH } from './key-lists.js'
import type { Overview } from './overview.js'
import { noRows, pageLinks } from './paging.js'
import { userColumn } from './tables.js'

export interface Managed {
  id: string
  fields: Fields
}

const NOUNS = { keys: 'key', apps: 'app' }

const WORDS = {
  key: {
    made: 'Created',
    end: 'Revoke key',
    ended: 'Revoked and expired keys',
    revoked: 'Revoked',
    warning: 'Whatever uses this key stops working at once. This cannot be undone.',
  },
  grant: {
    made: 'First connected',
    end: 'Disconnect',
    ended: 'Disconnected apps',
    revoked: 'Disconnected',
    warning: 'The app loses its access at once, until you connect it again.',
  },
}

const EXTERNAL_WARNING =
  'The key stops working on this server at once, and this cannot be undone. To end it everywhere, revoke it where you got it.'

function spentToday({ dailyCredits, spentToday: spent }: KeyRow): Html {
  if (dailyCredits === null) return html`${counted(spent, 'credit')}, no limit`
  return html`${number(spent)} of ${counted(dailyCredits, 'credit')}`
}

function keyFacts(key: KeyRow, viewer: Viewer, { spending }: Overview): Html {
  const fact = (label: string, value: Content): Html => html`<div><dt>${label}</dt> <dd>${value}</dd></div>`
  return html`<dl class="key-facts">
    ${viewer.user === null && key.user !== null && fact('User', named(key.user))}
    ${spending && fact('Today', spentToday(key))}
    ${fact('Last used', key.lastUsedAt ? time(key.lastUsedAt, 'minute') : 'never')}
    ${fact(key.isExternal ? 'First used' : WORDS[key.kind].made, time(key.createdAt, 'date'))}
    ${key.expiresAt && fact('Expires', time(key.expiresAt, 'date'))}
  </dl>`
}

function keyItem(key: KeyRow, viewer: Viewer, overview: Overview, entered: Fields | undefined): Html {
  const { end } = WORDS[key.kind]
  const warning = key.isExternal ? EXTERNAL_WARNING : WORDS[key.kind].warning
  // The answer leads back to the same page and search.
  const place = overview.query.size > 0 && `?${overview.query}`
  const form = (action: string, fields: Html): Html =>
    html`<form method="post" action="${overview.path}/${key.id}/${action}${place}">${formToken(viewer)}${fields}</form>`
  const limit = entered?.form.get('dailyCredits') ?? key.dailyCredits
  const limitFields = html`${dailyLimitField(`limit-${key.id}`, limit, entered?.mistakeIn('dailyCredits'))}<button>Save limit</button>`
  return html`<li class="key">
    <h3>${named(key.name)} ${key.hint && html`<small>ends in ${key.hint}</small>`}${key.isExternal && html`<small>issued elsewhere</small>`}</h3>
    <p class="scopes">${key.scopes.map((scope) => html`<code>${scope}</code> `)}</p>
    ${keyFacts(key, viewer, overview)}
    <details ${entered && html`open`}>
      <summary class="button" aria-label="Manage ${key.name}">Manage</summary>
      <div class="manage">
        ${overview.spending && form('limit', limitFields)}
        ${form('revoke', html`<p class="muted">${warning}</p><button class="danger">${end}</button>`)}
      </div>
    </details>
  </li>`
}

export function keyList(which: 'keys' | 'apps', viewer: Viewer, overview: Overview, managed?: Managed): Content {
  const { [which]: page, search } = overview
  const item = (key: KeyRow): Html =>
    keyItem(key, viewer, overview, key.id === managed?.id ? managed.fields : undefined)
  const none = search === '' ? which === 'apps' && 'No app is connected.' : `No working ${NOUNS[which]} matches.`
  return [
    page.rows.length > 0
      ? html`<ul class="card keys">${page.rows.map(item)}</ul>`
      : (none || !page.isFirst) && noRows(page, none || ''),
    pageLinks(page, overview, which, `More ${which}`),
  ]
}

export function endedList(
  kind: KeyRow['kind'],
  viewer: Viewer,
  overview: Overview,
  justEnded?: KeyRow['kind'],
): Content {
  const which = ENDED_LISTS[kind]
  const { [which]: page, search } = overview
  const { ended: label, revoked } = WORDS[kind]
  if (page.rows.length === 0 && page.isFirst && !page.isUnfinished) return false
  const list = table(label, page.rows, [
    { heading: 'Name', cell: (key) => named(key.name) },
    kind === 'key' && { heading: 'Ends in', cell: (key) => key.hint },
    userColumn(page.rows, viewer),
    { heading: 'State', cell: (key) => (key.isRevoked ? revoked : 'Expired') },
    { heading: 'Since', cell: (key) => time(key.endedAt as Date, 'minute') },
  ])
  return html`<details class="more" id="${which}" ${(search !== '' || !page.isFirst || justEnded === kind) && html`open`}>
    <summary>${label}</summary>
    ${page.rows.length > 0 ? list : noRows(page, '')}
    ${pageLinks(page, overview, which, `More ${label.toLowerCase()}`)}
  </details>`
}

/** Only where the keys and apps do not all fit on the page. */
export function searchForm({ keys, apps, ended, disconnected, search, path }: Overview): Content {
  const pages = [keys, apps, ended, disconnected]
  if (search === '' && pages.every((page) => page.isFirst && page.next === undefined)) return false
  return html`<form class="search" role="search" action="${path}#keys">
    <div class="field">
      <label for="find">Find a key or an app</label>
      <input id="find" name="find" type="search" maxlength="${LONGEST_SEARCH}" autocomplete="off" value="${search}"
        placeholder="Name, user, id or last four characters">
    </div>
    <button>Find</button>
    ${search !== '' && html`<a class="button" href="${path}#keys">Show all</a>`}
  </form>`
}

export function createKeyForm(
  { definition, paths }: Pick<Site, 'definition' | 'paths'>,
  viewer: Viewer,
  entered: Fields | undefined,
): Html {
  const offered = Object.keys(definition.scopes)
  const form = entered?.form
  const [ofName, ofExpiry] = [entered?.mistakeIn('name'), entered?.mistakeIn('expiresInDays')]
  const ticked = form?.getAll('scopes') ?? offered
  const lifetime = ([days, label]: [string, string]): Html =>
    html`<option value="${days}" ${days === (form?.get('expiresInDays') ?? '') && html`selected`}>${label}</option>`
  // The browser's own check would stop at the first mistake.
  return html`<form class="card create" method="post" action="${paths.keys}" aria-labelledby="create" novalidate>
    <h3 id="create">Create a key</h3>
    ${formToken(viewer)}${hidden('once', randomUUID())}
    <div class="fields">
      <div class="field">
        <label for="name">Name</label>
        <input id="name" name="name" required maxlength="${LONGEST_NAME}" autocomplete="off" placeholder="What will use it"
          value="${form?.get('name')}"${describedBy('name', ofName)}>
        ${mistakeAt('name', ofName)}
      </div>
      <div class="field">
        <label for="expiry">Expires</label>
        <select id="expiry" name="expiresInDays"${describedBy('expiry', ofExpiry)}>${[...LIFETIMES].map(lifetime)}</select>
        ${mistakeAt('expiry', ofExpiry)}
      </div>
      ${definition.credits && dailyLimitField('limit', form?.get('dailyCredits') ?? dailyDefaultOf(definition), entered?.mistakeIn('dailyCredits'))}
    </div>
    ${scopeChoices(definition, { legend: 'Scopes', offered, ticked, mistake: entered?.mistakeIn('scopes') })}
    <button class="primary">Create key</button>
  </form>`
}

export function noRoomForKey({ limit, max, isOwn, plan, upgradeUrl }: KeyCap): Html {
  const amount = max === 0 ? 'no keys' : `${counted(max, 'working key')} for each ${limit.per}`
  const source = isOwn ? " by this account's own terms" : plan !== null && html` on the plan ${named(plan)}`
  const remedy =
    max === 0 ? !upgradeUrl && 'Ask the people who run this service for more.' : 'Revoke keys to get below that.'
  return html`No key was created. The limit <code>${limit.name}</code> allows ${amount}${source}. ${remedy}
    ${upgradeUrl && html`<a href="${upgradeUrl}" rel="noreferrer">Upgrade</a> to get more.`}`
}

export function newKeyCard(site: Pick<Site, 'definition' | 'publicUrl'>, name: string, token: string): Html {
  const configuration = clientConfiguration(site.definition.name, resourceOf(site), token)
  return html`<section class="card new-key" aria-labelledby="new-key" data-secret>
    <h2 id="new-key">${named(name)} is ready</h2>
    <p role="status">Copy the key now. It will not be shown again.</p>
    ${copyable('token', 'Key', token)}
    ${copyable('configuration', 'Client configuration', configuration)}
  </section>`
}
