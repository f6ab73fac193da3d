import { dailyDefaultOf } from '../../definition/credits.js'
import { Fields } from '../fields.js'
import { counted } from '../pages/format.js'
import { type Content, html } from '../pages/html.js'
import { named, notice } from '../pages/parts.js'
import { Problem } from '../pages/problem.js'
import { askToSignIn, signInPage } from '../sign-in/page.js'
import { submittedForm, type Viewer, viewerOf } from '../sign-in/session.js'
import type { Visit } from '../visit.js'
import { type Change, doneIn, doneParameter } from './done.js'
import { ENDED_LISTS, findOwnKey, keyListsOf, type OwnKey } from './key-lists.js'
import { newKeyCard, noRoomForKey } from './keys.js'
import { MOST_KEYS, makeKeyOnce, type NewKey } from './new-key.js'
import { overviewFor, placeIn } from './overview.js'
import { type Outcome, settingsPage } from './page.js'
import type { PageTurns } from './turns.js'

function show(
  visit: Visit,
  turns: PageTurns,
  viewer: Viewer,
  outcome: Outcome,
  place = visit.query,
): Promise<Response> {
  const { site } = visit
  return turns.take(viewer.account.id, async () => {
    let overview = await overviewFor(site, viewer, place)
    const id = outcome.managed?.id
    // The lists may have moved since the form was shown, and its mistake is named at its field.
    if (id && ![...overview.keys.rows, ...overview.apps.rows].some((key) => key.id === id)) {
      overview = await overviewFor(site, viewer, new URLSearchParams({ find: id }))
    }
    return visit.show(settingsPage(site, viewer, overview, outcome))
  })
}

/** The same page and search, but with the list that a key has ended up in at its start, where the key is. */
function placeAfter(visit: Visit, { kind, hasEnded }: OwnKey): URLSearchParams {
  const place = placeIn(visit.query)
  if (hasEnded) place.delete(ENDED_LISTS[kind])
  return place
}

function showDone(visit: Visit, change: Change, key: OwnKey): Response {
  const query = new URLSearchParams([doneParameter(visit, change, key), ...placeAfter(visit, key)])
  return visit.redirect(`${visit.site.paths.keys}?${query}`)
}

/** Somebody else's key and one that never existed get the same answer. */
async function ownKey(visit: Visit, viewer: Viewer): Promise<OwnKey> {
  const key = await findOwnKey(visit.site.database, viewer, visit.id)
  if (!key) throw new Problem(404, 'That key was not found', 'Nothing was changed. Open Settings to see your keys.')
  return key
}

export async function showSettings(visit: Visit, turns: PageTurns): Promise<Response> {
  const viewer = await viewerOf(visit)
  if (viewer) return show(visit, turns, viewer, await doneIn(visit, viewer))
  const reason = 'Settings is where you manage your keys and see their use.'
  return askToSignIn(visit, signInPage(visit.site, 401, 'Sign in', reason))
}

function outcomeOf(visit: Visit, key: NewKey, name: string, entered: Fields): Outcome {
  const refused = (text: Content): Outcome => ({ status: 409, news: notice('bad', text) })
  switch (key.state) {
    case 'ready':
      return { news: newKeyCard(visit.site, name, key.token) }
    case 'shown-before':
      return refused(
        html`This form created ${named(name)} earlier, and a key is not shown again. If you did not copy it, revoke it and create another.`,
      )
    case 'ended':
      return refused(
        html`This form created ${named(name)} earlier, and that key no longer works. No other was created.`,
      )
    case 'too-many':
      return { ...refused(`You have ${MOST_KEYS} keys, which is the most. Revoke one first.`), status: 400, entered }
    case 'capped':
      return { ...refused(noRoomForKey(key.cap)), entered }
  }
}

/** The token is shown in this answer, with no redirect, because it is stored nowhere. */
export async function createKey(visit: Visit, turns: PageTurns): Promise<Response> {
  const submission = await submittedForm(visit)
  const { viewer, form } = submission
  const { site } = visit
  const entered = new Fields(form)
  const wanted = {
    name: entered.name(),
    expiresAt: entered.expiry(),
    dailyCredits:
      site.definition.credits && form.has('dailyCredits') ? entered.dailyCredits() : dailyDefaultOf(site.definition),
    scopes: entered.scopes(Object.keys(site.definition.scopes)),
  }
  if (entered.mistakeCount > 0) {
    const text = html`No key was created. <a href="#create">The form</a> has ${counted(entered.mistakeCount, 'mistake')}.`
    return show(visit, turns, viewer, { status: 400, news: notice('bad', text), entered })
  }
  return turns.take(viewer.account.id, async () => {
    // All else is read first, so that little can fail between making the key and showing it.
    const overview = await overviewFor(site, viewer, new URLSearchParams())
    const outcome = outcomeOf(visit, await makeKeyOnce(visit, submission, wanted), wanted.name, entered)
    const lists = await keyListsOf(site, viewer, overview.query)
    return visit.show(settingsPage(site, viewer, { ...overview, ...lists }, outcome))
  })
}

function showEnded(visit: Visit, turns: PageTurns, viewer: Viewer, key: OwnKey): Promise<Response> {
  const state = key.kind === 'grant' ? 'is disconnected' : key.isRevoked ? 'is revoked' : 'has expired'
  const news = notice(
    'bad',
    html`${named(key.name)} ${state}, so it can spend nothing and its limit cannot be changed.`,
  )
  return show(visit, turns, viewer, { status: 409, news, justEnded: key.kind }, placeAfter(visit, key))
}

export async function changeLimit(visit: Visit, turns: PageTurns): Promise<Response> {
  const { viewer, form } = await submittedForm(visit)
  const key = await ownKey(visit, viewer)
  if (key.hasEnded) return showEnded(visit, turns, viewer, key)
  const fields = new Fields(form)
  const dailyCredits = fields.dailyCredits()
  if (fields.mistakeCount > 0) {
    const news = notice('bad', html`<a href="#limit-${key.id}">The daily limit of ${named(key.name)}</a> is unchanged.`)
    return show(visit, turns, viewer, { status: 400, news, managed: { id: key.id, fields } })
  }
  await visit.site.operations.keys.update(key.id, { dailyCredits })
  return showDone(visit, 'limit', { ...key, dailyCredits })
}

export async function revokeKey(visit: Visit): Promise<Response> {
  const { viewer } = await submittedForm(visit)
  const key = await ownKey(visit, viewer)
  await visit.site.operations.keys.revoke(key.id)
  return showDone(visit, 'revoke', { ...key, hasEnded: true })
}
