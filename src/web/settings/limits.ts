import { type AccountLimits, fullnessOf, type LimitStatus } from '../../operations/limit-status.js'
import type { LimitUse } from '../../operations/limit-use.js'
import { wholeSeconds } from '../../runtime/refusal.js'
import { counted, number, time } from '../pages/format.js'
import { type Content, type Html, html } from '../pages/html.js'
import { named, table } from '../pages/parts.js'
import type { Viewer } from '../sign-in/session.js'

const HOLDERS_SHOWN = 3
/** Those past the first few are folded away. */
const HOLDERS_LISTED = 20
const FOR_EACH = { key: 'key or app', user: 'user', account: 'account', ip: 'address' }
const BADGES = { open: null, full: 'Full', over: 'Over', closed: 'No access' }

const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1)

function sourceOf({ source, until, planMax }: LimitStatus, plan: string | null): Content {
  if (source === 'plan') return false
  const usual = planMax === 'unlimited' ? planMax : number(planMax)
  return html`<small><span class="badge good">Own terms</span> ${until && html`until ${time(until, 'minute')}, `}in place of
    ${plan !== null && "the plan's"} ${usual}</small>`
}

function inForce(status: LimitStatus, plan: string | null): Html {
  return html`${capitalised(status.description)} ${sourceOf(status, plan)}
    ${!status.enforced && html`<small>Counted, but not enforced</small>`}`
}

function when(at: string): Content {
  const seconds = wholeSeconds(Date.parse(at) - Date.now())
  if (seconds > 3600) return html`on ${time(at, 'minute')}`
  const wait = seconds < 120 ? counted(seconds, 'second') : counted(Math.ceil(seconds / 60), 'minute')
  return html`<time datetime="${at}">in ${wait}</time>`
}

function frees(status: LimitStatus, { used, freesAt }: LimitUse): Content {
  const { meter, counts, max } = status
  if (freesAt && (meter === 'fixed' || meter === 'calendar')) return html`Resets ${when(freesAt)}`
  if (max === 'unlimited' || max === 0) return false
  if (freesAt) return html`More room ${when(freesAt)}`
  if (fullnessOf(status, used) !== 'full') return false
  return counts === 'keys' ? `Revoke ${counted(used - max + 1, 'key')} to make room` : 'More room when a call ends'
}

function holderOf({ key, user }: LimitUse, viewer: Viewer): Content {
  const owner = viewer.user === null && user !== null && named(user)
  if (!key) return owner || (viewer.user === null && 'Keys that name no user')
  return html`${named(key.name)} ${key.hint && html`<small class="unbroken">ends in ${key.hint}</small>`} ${owner && html`<small>(user ${owner})</small>`}`
}

function gauge(status: LimitStatus, use: LimitUse, holder: Content): Html {
  const most = status.burst ?? status.max
  const fullness = fullnessOf(status, use.used)
  const later = frees(status, use)
  const hasMost = most !== 'unlimited' && most > 0
  return html`<div class="gauge ${fullness}">
    ${holder && html`<p>${holder}</p>`}
    <p><span>${number(use.used)}${hasMost && ` of ${number(most)}`} used ${fullness !== 'closed' && badge(fullness)}</span>
      ${later && html`<small>${later}</small>`}</p>
    ${hasMost && html`<meter aria-hidden="true" max="${most}" value="${use.used}"></meter>`}
  </div>`
}

function badge(fullness: keyof typeof BADGES): Content {
  return (
    BADGES[fullness] && html`<span class="badge ${fullness === 'over' ? 'plain' : 'bad'}">${BADGES[fullness]}</span>`
  )
}

function gauges(status: LimitStatus, viewer: Viewer): Content {
  const { per, used, freesAt, holders } = status
  if (used === null) return html`<span class="muted">${per === 'ip' ? 'Not counted by account' : 'Not counted'}</span>`
  if (holders.length === 0) return gauge(status, { key: null, user: null, used, freesAt }, false)
  const listed = holders.slice(0, HOLDERS_LISTED).map((use) => gauge(status, use, holderOf(use, viewer)))
  const rest = listed.splice(HOLDERS_SHOWN)
  const label = holders.length > HOLDERS_LISTED ? `The ${rest.length} next busiest` : `${rest.length} more`
  return [listed, rest.length > 0 && html`<details class="more"><summary>${label}</summary>${rest}</details>`]
}

function useCell(status: LimitStatus, viewer: Viewer): Content {
  const { used, upgradeUrl } = status
  const fullness = fullnessOf(status, used)
  const upgrade =
    upgradeUrl && fullness !== 'open' && html`<a href="${upgradeUrl}" rel="noreferrer">Upgrade to get more</a>`
  if (fullness !== 'closed') return [gauges(status, viewer), upgrade]
  // Keys from before a change of plan go on working, so they are still worth counting.
  return [status.counts === 'keys' && used !== 0 && gauges(status, viewer), badge(fullness), ' ', upgrade]
}

export function limitsTable({ limits, plan, partial }: AccountLimits, viewer: Viewer): Html {
  const name = ({ limit, per }: LimitStatus): Html =>
    html`<code>${limit}</code> <small>For each ${FOR_EACH[per]}</small>`
  return html`<div class="limits">
    ${table('Limits', limits, [
      { heading: 'Limit', cell: name },
      { heading: 'In force', cell: (status) => inForce(status, plan) },
      { heading: 'Use', cell: (status) => useCell(status, viewer) },
    ])}
    ${partial && html`<p class="muted">There are too many keys and apps to read them all. Those that called last were read.</p>`}
  </div>`
}
