import type { Fields } from '../fields.js'
import { resourceOf } from '../oauth/resource.js'
import { number, time } from '../pages/format.js'
import { type Content, type Html, html } from '../pages/html.js'
import type { Page } from '../pages/layout.js'
import { named, notice } from '../pages/parts.js'
import type { Paths } from '../paths.js'
import { formToken, type Viewer, whoIs } from '../sign-in/session.js'
import type { Site } from '../site.js'
import { spendingChart } from './chart.js'
import type { KeyRow } from './key-lists.js'
import { createKeyForm, endedList, keyList, type Managed, searchForm } from './keys.js'
import { limitsTable } from './limits.js'
import { CHART_DAYS, type Overview } from './overview.js'
import { pageLinks } from './paging.js'
import { callsTable, ledgerTable } from './tables.js'

/** What came of the form that led here. */
export interface Outcome {
  status?: number
  news?: Content
  /** The fields of a key that could not be made. */
  entered?: Fields
  /** The key or app whose limit could not be saved. */
  managed?: Managed
  /** Opens the list in which a key or an app has just arrived. */
  justEnded?: KeyRow['kind']
}

type PageSite = Pick<Site, 'definition' | 'publicUrl' | 'paths'>

interface Part {
  id: string
  label: string
  lead: Content
  body: Content
}

function figures({ account, user }: Viewer, { spending }: Overview): Content {
  const figure = (label: string, value: Content): Html =>
    html`<div class="card"><dt>${label}</dt><dd>${value}</dd></div>`
  const credits = (count: number): Html => html`${number(count)} <small>${count === 1 ? 'credit' : 'credits'}</small>`
  const spent = user === null ? 'Spent' : 'You spent'
  const { balance, allowance, plan, trialEndsAt } = account
  const all = [
    spending && [
      figure(user === null ? 'Balance' : 'Account balance', credits(balance)),
      allowance && [
        figure('Allowance in it', html`${number(allowance.remaining)} <small>of ${number(allowance.amount)}</small>`),
        figure('Allowance renews', time(allowance.renewsAt, allowance.renewsAt.includes('T00:00') ? 'date' : 'minute')),
      ],
      figure(`${spent} today`, credits(spending.days.at(-1)?.spent ?? 0)),
      figure(`${spent} in ${CHART_DAYS} days`, credits(spending.days.reduce((sum, day) => sum + day.spent, 0))),
      trialEndsAt &&
        figure(new Date(trialEndsAt) > new Date() ? 'Trial ends' : 'Trial ended', time(trialEndsAt, 'date')),
    ],
    plan && figure('Plan', plan),
  ]
  return all.some(Boolean) && html`<dl class="figures">${all}</dl>`
}

function accessParts(site: PageSite, viewer: Viewer, overview: Overview, outcome: Outcome): (Part | false)[] {
  const { entered, managed, justEnded } = outcome
  const { definition } = site
  const { apps } = overview
  return [
    {
      id: 'keys',
      label: 'Access keys',
      lead: 'A key lets an agent or a script call the tools for you.',
      body: [
        searchForm(overview),
        keyList('keys', viewer, overview, managed),
        createKeyForm(site, viewer, entered),
        endedList('key', viewer, overview, justEnded),
      ],
    },
    (definition.http.oauth || apps.rows.length > 0 || apps.isUnfinished || justEnded === 'grant') && {
      id: 'apps',
      label: 'Connected apps',
      lead: html`To connect an app without a key, give it <code>${resourceOf(site)}</code> and sign in when it asks.`,
      body: [keyList('apps', viewer, overview, managed), endedList('grant', viewer, overview, justEnded)],
    },
  ]
}

function useParts(paths: Paths, viewer: Viewer, overview: Overview): (Part | false)[] {
  const { spending, calls, limits } = overview
  const { account, user } = viewer
  const whose = user === null ? "this account's keys and apps" : 'your keys and apps'
  return [
    spending !== null && {
      id: 'spending',
      label: 'Spending',
      lead: `Credits spent each day by ${whose}.`,
      body: spendingChart(spending.days),
    },
    {
      id: 'calls',
      label: 'Recent calls',
      lead: `The latest calls and refusals of ${whose}, counted by the minute.`,
      body: [callsTable(calls, viewer), pageLinks(calls, overview, 'calls', 'Older calls')],
    },
    spending !== null && {
      id: 'ledger',
      label: 'Ledger',
      lead: user === null ? 'Every change to the balance, newest first.' : `Every charge to ${whose}, newest first.`,
      body: [ledgerTable(spending.ledger, viewer), pageLinks(spending.ledger, overview, 'ledger', 'Older entries')],
    },
    limits.limits.length > 0 && {
      id: 'limits',
      label: 'Limits',
      lead: html`In force ${account.plan === null ? 'now' : html`on the plan ${named(account.plan)}`}.
        The <a href="${paths.docs}#limits">docs</a> say what happens over each.`,
      body: limitsTable(limits, viewer),
    },
  ]
}

export function settingsPage(site: PageSite, viewer: Viewer, overview: Overview, outcome: Outcome): Page {
  const parts = [...accessParts(site, viewer, overview, outcome), ...useParts(site.paths, viewer, overview)].filter(
    (part) => part !== false,
  )
  const section = ({ id, label, lead, body }: Part): Html =>
    html`<section class="part" aria-labelledby="${id}"><h2 id="${id}">${label}</h2><p class="lead">${lead}</p>${body}</section>`
  return {
    title: 'Settings',
    section: 'keys',
    status: outcome.status,
    address: outcome.news ? overview.path + (overview.query.size > 0 ? `?${overview.query}` : '') : undefined,
    contents: parts,
    signedIn: html`<form class="signed-in" method="post" action="${site.paths.signOut}">
      ${formToken(viewer)}<span>${whoIs(viewer)}</span><button>Sign out</button>
    </form>`,
    main: html`<h1>Settings</h1>
      <p class="lead">Keys, apps and usage of ${whoIs(viewer)}. Times are UTC.</p>
      ${!viewer.account.verified && notice('bad', 'This account is not verified yet, so its keys and apps do not work.')}
      ${outcome.news}
      ${figures(viewer, overview)}
      ${parts.map(section)}`,
  }
}
