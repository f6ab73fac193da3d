import type Provider from 'oidc-provider'
import type { Person } from '../../store/sign-ins.js'
import { Fields } from '../fields.js'
import { providerPath } from '../paths.js'
import { askToSignIn } from '../sign-in/page.js'
import { isAccepted, isPerson, type Submission, signOutHere, type Viewer, viewerOf } from '../sign-in/session.js'
import { forgetReturn, returnHereLater } from '../sign-in/waiting.js'
import type { Visit } from '../visit.js'
import { type Allowed, currentAnswer, isReplaced, keepAllow, keepDenial } from './answers.js'
import { AppRequest, noLongerOpen } from './app-request.js'
import { connectedPage, deniedPage, signInFirstPage, unfinishedPage } from './consent-notices.js'
import { type Choices, consentPage } from './consent-page.js'
import { findDraft, keepDraft } from './drafts.js'
import { connectApp, noteDenial, type Standing, standingOf } from './grants.js'
import { changesSince, limitToSet } from './since-shown.js'

const personIn = ({ account, user }: Viewer): Person => ({ accountId: account.id, user })

function standingWith(visit: Visit, person: Person, { client }: AppRequest): Promise<Standing> {
  return standingOf(visit.site, person, client.clientId)
}

/** The request as it stands, to whoever is signed in now. */
async function showRequest(visit: Visit, request: AppRequest, viewer?: Viewer, choices?: Choices): Promise<Response> {
  const { site } = visit
  const { answer, fate } = await currentAnswer(site.database, visit.id)
  if (answer?.decision === 'deny') return visit.show(deniedPage(request))
  if (fate === 'collected') return visit.show(connectedPage(site, request))
  if (fate === 'ended') throw noLongerOpen()
  if (!viewer) {
    returnHereLater(visit)
    return askToSignIn(visit, signInFirstPage(site, request), visit.id)
  }
  if (answer && !isPerson(viewer, answer)) throw noLongerOpen()
  if (answer && !choices) return visit.show(unfinishedPage(viewer, request))
  const standing = await standingWith(visit, personIn(viewer), request)
  const draft = await findDraft(site.database, request.interaction)
  return visit.show(consentPage(site.definition, viewer, request, standing, { ...choices, draft }))
}

export async function askConsent(visit: Visit, provider: Provider): Promise<Response> {
  return showRequest(visit, await AppRequest.of(visit, provider), await viewerOf(visit))
}

/** Other choices replace an earlier Allow of the request, until the app has collected its tokens. */
async function allow(visit: Visit, request: AppRequest, { viewer, form }: Submission): Promise<Response> {
  const { site } = visit
  const { database, definition } = site
  const { answer: earlier, fate } = await currentAnswer(database, visit.id)
  if (earlier?.decision === 'deny') return showRequest(visit, request, viewer)
  // An app that has its tokens has stopped listening for a code.
  if (earlier && !(isPerson(viewer, earlier) && fate === 'waiting')) return showRequest(visit, request, viewer)
  const returnToApp = async (answer: Allowed): Promise<Response> => {
    const callback = await request.callbackWithCode(answer)
    if (callback) return visit.redirect(callback)
    if (await isReplaced(database, visit.id, answer)) return allow(visit, request, { viewer, form })
    throw noLongerOpen()
  }
  if (earlier && form.has('resume')) return returnToApp(earlier)

  const entered = new Fields(form)
  const scopes = entered.scopes(request.scopes)
  const limit = definition.credits && form.has('dailyCredits') ? entered.dailyCredits() : undefined
  if (entered.mistakeCount > 0) return showRequest(visit, request, viewer, { status: 400, entered })
  if (earlier && String(earlier.scopes) === String(scopes) && earlier.dailyCredits === limit)
    return returnToApp(earlier)

  const person = personIn(viewer)
  const standing = await standingWith(visit, person, request)
  const changes = changesSince(form, standing, scopes, limit)
  if (changes) {
    await keepDraft(database, request.interaction, form)
    const warning = `This answer was not saved. ${changes} Check this page and answer again.`
    return showRequest(visit, request, viewer, { status: 409, warning })
  }

  const { name, client } = request
  const dailyCredits = limitToSet(form, standing, limit)
  const permission = { ...person, clientId: client.clientId, name, allowed: scopes, dailyCredits }
  const { keyId } = await connectApp(site, permission)
  // Saved first, so that whoever finds an answer finds its consent too.
  const grantId = await request.saveConsent(keyId, scopes)
  const own: Allowed = { decision: 'allow', ...person, keyId, grantId, scopes, dailyCredits: limit }
  // An app without tokens holds nothing, whatever it was once allowed.
  const asked = standing.isConnected ? request.scopes : Object.keys(definition.scopes)
  const terms = { name, asked, offered: [...standing.refused, ...request.scopes], dailyCredits }
  if (await keepAllow(site, request.interaction, earlier, own, terms)) return returnToApp(own)
  // Another answer came first, which is mostly this one's twin.
  await request.endConsent(own)
  return allow(visit, request, { viewer, form })
}

/** It takes back an Allow, too, until the app has collected its tokens. */
async function deny(visit: Visit, request: AppRequest): Promise<Response> {
  const { database } = visit.site
  const { answer: earlier, fate } = await currentAnswer(database, visit.id)
  if (earlier?.decision !== 'deny') {
    if (fate === 'collected') return showRequest(visit, request)
    if (!(await keepDenial(database, request.interaction, earlier))) return deny(visit, request)
    const viewer = await viewerOf(visit)
    const person = earlier ?? (viewer && personIn(viewer))
    if (person) await noteDenial(database, await standingWith(visit, person, request), request.scopes)
  }
  forgetReturn(visit)
  return visit.redirect(request.callbackWithDenial())
}

async function changeAccount(visit: Visit): Promise<Response> {
  await signOutHere(visit)
  returnHereLater(visit)
  const { settings, paths } = visit.site
  return visit.redirect(
    settings.oidcIssuer ? providerPath(paths, { afresh: true, request: visit.id }) : visit.event.url.pathname,
  )
}

export async function recordConsent(visit: Visit, provider: Provider): Promise<Response> {
  const form = await visit.readForm()
  const request = await AppRequest.of(visit, provider)
  const decision = form.get('decision')
  const isFromHere = !visit.site.door.checkSource(visit.incoming)
  // Saying no needs no session. Only the browser that began the request gets this far, and no other site knows its id.
  if (decision === 'deny' && isFromHere) return deny(visit, request)

  const viewer = await viewerOf(visit)
  const isCurrent = viewer !== undefined && (await isAccepted(visit, { viewer, form }))
  if (!isCurrent && isFromHere && decision === 'allow' && !form.has('resume')) {
    await keepDraft(visit.site.database, request.interaction, form)
  }
  if (viewer && !isCurrent) {
    const warning =
      'Nothing was allowed: that page was from an earlier sign-in. Check who the app acts as, and answer again.'
    return showRequest(visit, request, viewer, { status: 403, warning })
  }
  if (decision === 'change-account' && isFromHere) return changeAccount(visit)
  return viewer && decision === 'allow' ? allow(visit, request, { viewer, form }) : showRequest(visit, request, viewer)
}
