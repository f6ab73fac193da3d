import * as oidc from 'openid-client'
import { isByAnotherName } from '../../runtime/http/origins.js'
import { describeError } from '../../runtime/log.js'
import { type Claims, claimAt, claimNames, personOf } from '../claims.js'
import { Problem } from '../pages/problem.js'
import { ROUTES } from '../paths.js'
import type { Site } from '../site.js'
import type { Visit } from '../visit.js'
import { type Attempt, beginAttempt, findAttempt, keepAttempt } from './attempts.js'
import { signInPage } from './page.js'
import { isPerson, startSession, viewerOf } from './session.js'
import { asRequestId, pathAfterSignIn, takeWaiting } from './waiting.js'

const TIMEOUT_SECONDS = 10

/** The form body where it is offered: providers disagree on how a secret is encoded for Basic. */
function authenticateWith(secret: string | null): oidc.ClientAuth {
  if (secret === null) return oidc.None()
  return (server, ...request) => {
    const takesPost = server.token_endpoint_auth_methods_supported?.includes('client_secret_post')
    return (takesPost ? oidc.ClientSecretPost : oidc.ClientSecretBasic)(secret)(server, ...request)
  }
}

type Discover = () => Promise<oidc.Configuration>

export async function discoverProvider({ settings, log }: Pick<Site, 'settings' | 'log'>): Promise<oidc.Configuration> {
  const issuer = new URL(settings.oidcIssuer as string)
  const options = { timeout: TIMEOUT_SECONDS, execute: issuer.protocol === 'http:' ? [oidc.allowInsecureRequests] : [] }
  const authenticate = authenticateWith(settings.oidcClientSecret)
  try {
    return await oidc.discovery(issuer, settings.oidcClientId as string, undefined, authenticate, options)
  } catch (error) {
    log.warn({ error: describeError(error) }, 'LINTEL_OIDC_ISSUER gave no usable metadata')
    throw new Problem(503, 'Sign-in is unavailable', 'The sign-in provider does not answer. Try again in a moment.')
  }
}

export async function leaveForProvider(visit: Visit, discover: Discover): Promise<Response> {
  const { publicUrl, settings } = visit.site
  if (isByAnotherName(publicUrl, visit.incoming.headers.host))
    return visit.redirect(publicUrl + ROUTES.provider + visit.event.url.search)
  const provider = await discover()
  const [state, nonce, verifier] = [oidc.randomState(), oidc.randomNonce(), oidc.randomPKCECodeVerifier()]
  beginAttempt(visit, { state, request: asRequestId(visit.query.get('request')), secrets: { nonce, verifier } })
  const url = oidc.buildAuthorizationUrl(provider, {
    redirect_uri: publicUrl + ROUTES.providerCallback,
    scope: [...new Set(['openid', ...settings.oidcScopes])].join(' '),
    state,
    nonce,
    code_challenge: await oidc.calculatePKCECodeChallenge(verifier),
    code_challenge_method: 'S256',
    ...(visit.query.has('afresh') && { prompt: 'login' }),
  })
  return visit.redirect(url.href)
}

async function claimsFrom(provider: oidc.Configuration, visit: Visit, { state, secrets }: Attempt): Promise<Claims> {
  const { publicUrl, settings } = visit.site
  const callback = new URL(publicUrl + ROUTES.providerCallback + visit.event.url.search)
  const checks = {
    expectedState: state,
    expectedNonce: secrets?.nonce,
    pkceCodeVerifier: secrets?.verifier,
    idTokenExpected: true,
  }
  const tokens = await oidc.authorizationCodeGrant(provider, callback, checks)
  const claims = tokens.claims() as oidc.IDToken
  const isComplete = claimNames(settings).every((name) => name && claimAt(claims, name) !== undefined)
  if (isComplete || !provider.serverMetadata().userinfo_endpoint) return claims
  return { ...(await oidc.fetchUserInfo(provider, tokens.access_token, claims.sub)), ...claims }
}

export async function returnFromProvider(visit: Visit, discover: Discover): Promise<Response> {
  const { site } = visit
  const attempt = findAttempt(visit)
  const request = attempt?.request
  const viewer = await viewerOf(visit)
  const title = viewer ? 'That sign-in did not work' : 'You are not signed in'
  const refuse = (status: number, reason: string): Response =>
    visit.show(signInPage(site, status, title, reason, { request, viewer }))
  if (!attempt?.secrets) {
    // As after Back, from a sign-in that worked.
    if (viewer) return visit.redirect(pathAfterSignIn(site.paths, request))
    return refuse(400, attempt ? 'That sign-in is over.' : 'That sign-in took too long, or began in another browser.')
  }
  await visit.throttle('sign-ins')
  const provider = await discover()
  keepAttempt(visit, { ...attempt, secrets: undefined })

  let claims: Claims
  try {
    claims = await claimsFrom(provider, visit, attempt)
  } catch (error) {
    // The library's errors keep the provider's whole answer, tokens too, as their cause.
    const { message, code, error: answer } = error as Record<string, unknown>
    site.log.warn({ reason: message, code, answer }, 'sign-in at the OpenID Connect provider failed')
    return refuse(400, 'The sign-in provider did not confirm who you are.')
  }
  const person = await personOf(site, claims)
  if (!person) return refuse(403, `You have no account with ${site.definition.name}. Ask whoever runs it for one.`)
  // A new session would make the forms stale that another tab's sign-in has led to.
  if (!viewer || !isPerson(viewer, person)) await startSession(visit, person)
  takeWaiting(visit)
  return visit.redirect(pathAfterSignIn(site.paths, request))
}
