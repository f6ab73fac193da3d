import { PATHS } from '../paths.js'
import { Fields } from '../settings/fields.js'
import { askToSignIn } from '../sign-in/page.js'
import {
  forgetReturn,
  isAccepted,
  returnHereLater,
  type Submission,
  signOutHere,
  type Viewer,
  viewerOf,
} from '../sign-in/session.js'
import type { Visit } from '../visit.js'
import { type Allowed, type Answer, fateOf, findAnswer, keepAnswer } from './answers.js'
import { AppRequest, noLongerOpen } from './app-request.js'
import { connectedPage, deniedPage, signInFirstPage, unfinishedPage } from './consent-notices.js'
import { type Choices, consentPage } from './consent-page.js'
import { connectApp, type Standing, standingOf } from './grants.js'
import { changesSince, limitToSet } from './since-shown.js'

const isBy = (answer: Allowed, { account, user }: Viewer): boolean =>
  answer.accountId === account.id && answer.user === user

function standingWith(visit: Visit, { account, user }: Viewer, { client }: AppRequest): Promise<Standing> {
  return standingOf(visit.runtime.database, { accountId: account.id, user }, client.clientId)
}

/** The request as it stands, to whoever is signed in now. */
async function showRequest(visit: Visit, request: AppRequest, viewer?: Viewer, choices?: Choices): Promise<Response> {
  const { runtime } = visit
  const answer = await findAnswer(runtime.database, visit.id)
  if (answer?.decision === 'deny') return visit.show(deniedPage(request))
  const fate = answer && (await fateOf(runtime.database, answer))
  if (fate === 'collected') return visit.show(connectedPage(runtime.definition, request))
  if (fate === 'ended') throw noLongerOpen()
  if (!viewer) {
    returnHereLater(visit)
    return askToSignIn(visit, signInFirstPage(runtime, request))
  }
  if (answer && !isBy(answer, viewer)) throw noLongerOpen()
  if (answer) return visit.show(unfinishedPage(viewer, request))
  const standing = await standingWith(visit, viewer, request)
  return visit.show(consentPage(runtime.definition, viewer, request, standing, choices))
}

export async function askConsent(visit: Visit): Promise<Response> {
  return showRequest(visit, await AppRequest.of(visit), await viewerOf(visit))
}

/** The answer that stands, or the choices to show again. */
async function firstAllow(visit: Visit, request: AppRequest, { viewer, form }: Submission): Promise<Answer | Choices> {
  const { database, definition } = visit.runtime
  const entered = new Fields(form)
  const scopes = entered.scopes(request.scopes)
  const limit = definition.credits && form.has('dailyCredits') ? entered.dailyCredits() : undefined
  if (entered.mistakeCount > 0) return { status: 400, entered }
  const standing = await standingWith(visit, viewer, request)
  const changes = changesSince(form, standing, scopes, limit)
  if (changes) return { status: 409, warning: `Nothing was allowed yet. ${changes} Check this page and answer again.` }

  const person = { accountId: viewer.account.id, user: viewer.user }
  const keyId = (await connectApp(database, {
    ...person,
    clientId: request.client.clientId,
    name: request.name,
    // An app without tokens holds nothing, whatever it was once allowed.
    asked: standing.isConnected ? request.scopes : Object.keys(definition.scopes),
    allowed: scopes,
    dailyCredits: limitToSet(form, standing, limit),
  })) as string
  const own: Allowed = {
    decision: 'allow',
    ...person,
    keyId,
    scopes,
    grantId: await request.saveConsent(keyId, scopes),
  }
  // Kept last, so that whoever finds an answer finds its consent too.
  const kept = await keepAnswer(database, request.interaction, own)
  if (kept.decision === 'deny' || kept.grantId !== own.grantId) await request.endConsent(own)
  return kept
}

async function allow(visit: Visit, request: AppRequest, submission: Submission): Promise<Response> {
  const { database } = visit.runtime
  const { viewer } = submission
  const answer = (await findAnswer(database, visit.id)) ?? (await firstAllow(visit, request, submission))
  if (!('decision' in answer)) return showRequest(visit, request, viewer, answer)
  // An app that has its tokens has stopped listening for a code.
  const isAwaited =
    answer.decision === 'allow' && isBy(answer, viewer) && (await fateOf(database, answer)) === 'waiting'
  return isAwaited ? visit.redirect(await request.callbackWithCode(answer)) : showRequest(visit, request, viewer)
}

/** It takes back an Allow, too, until the app has collected its tokens. */
async function deny(visit: Visit, request: AppRequest): Promise<Response> {
  const { database } = visit.runtime
  const answer = await keepAnswer(database, request.interaction, { decision: 'deny' })
  if (answer.decision === 'allow') {
    if ((await fateOf(database, answer)) === 'collected') return showRequest(visit, request)
    await request.endConsent(answer)
    await keepAnswer(database, request.interaction, { decision: 'deny' }, { replaces: true })
  }
  forgetReturn(visit)
  return visit.redirect(request.callbackWithDenial())
}

async function changeAccount(visit: Visit): Promise<Response> {
  await signOutHere(visit)
  returnHereLater(visit)
  return visit.redirect(visit.runtime.settings.oidcIssuer ? PATHS.providerAfresh : visit.event.url.pathname)
}

export async function recordConsent(visit: Visit): Promise<Response> {
  const form = await visit.readForm()
  const request = await AppRequest.of(visit)
  const decision = form.get('decision')
  const isFromHere = !visit.runtime.door.checkSource(visit.incoming)
  // Saying no needs no session. Only the browser that began the request gets this far, and no other site knows its id.
  if (decision === 'deny' && isFromHere) return deny(visit, request)

  const viewer = await viewerOf(visit)
  if (viewer && !(await isAccepted(visit, { viewer, form }))) {
    const warning =
      'Nothing was allowed: that page was from an earlier sign-in. Check who the app acts as, and answer again.'
    return showRequest(visit, request, viewer, { status: 403, warning })
  }
  if (decision === 'change-account' && isFromHere) return changeAccount(visit)
  return viewer && decision === 'allow' ? allow(visit, request, { viewer, form }) : showRequest(visit, request, viewer)
}
