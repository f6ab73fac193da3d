import type { H3Event } from 'h3'
import type { Operations } from '../operations/operations.js'
import type { Reword } from '../runtime/app.js'
import { RESOURCE_METADATA_PATH } from '../runtime/auth/challenge.js'
import { publicUrlCalled } from '../runtime/http/origins.js'
import { incomingOf, type Router } from '../runtime/http/router.js'
import type { Runtime } from '../runtime/runtime.js'
import { ANY_PAGE } from './oauth/cors.js'
import { OAUTH_PATHS, resourceMetadata, serverMetadata } from './oauth/metadata.js'
import { PATHS } from './paths.js'
import type { Visit } from './visit.js'

type PageRoute = (method: 'GET' | 'POST', path: string, handle: (visit: Visit) => Promise<Response>) => void

const signIn = (): Promise<typeof import('./sign-in/routes.js')> => import('./sign-in/routes.js')
const provider = (): Promise<typeof import('./sign-in/oidc.js')> => import('./sign-in/oidc.js')
const settings = (): Promise<typeof import('./settings/routes.js')> => import('./settings/routes.js')
const consent = (): Promise<typeof import('./oauth/consent.js')> => import('./oauth/consent.js')
const endpoints = (): Promise<typeof import('./oauth/endpoints.js')> => import('./oauth/endpoints.js')

const AMONG_PAGES = /^\/(settings|docs)/i
const preflight = (): Response => new Response(null, { status: 204, headers: ANY_PAGE })

function mountSettings(route: PageRoute, runtime: Runtime): void {
  route('GET', '/', async (visit) => visit.redirect(PATHS.docs))
  route('GET', PATHS.docs, async (visit) => (await import('./docs.js')).showDocs(visit))
  route('GET', PATHS.signIn, async (visit) => (await signIn()).openLink(visit))
  route('POST', PATHS.signOut, async (visit) => (await signIn()).signOut(visit))
  if (runtime.settings.oidcIssuer) {
    route('GET', PATHS.provider, async (visit) => (await provider()).leaveForProvider(visit))
    route('GET', PATHS.providerCallback, async (visit) => (await provider()).returnFromProvider(visit))
  }
  // The address of a form is left in the browser's bar and history, from where it is asked for with a GET.
  for (const path of ['/settings', PATHS.signOut, `${PATHS.keys}/:id/revoke`, `${PATHS.keys}/:id/limit`]) {
    route('GET', path, async (visit) => visit.redirect(PATHS.keys))
  }
  route('GET', PATHS.keys, async (visit) => (await settings()).showSettings(visit))
  route('POST', PATHS.keys, async (visit) => (await settings()).createKey(visit))
  route('POST', `${PATHS.keys}/:id/revoke`, async (visit) => (await settings()).revokeKey(visit))
  if (runtime.definition.credits) {
    route('POST', `${PATHS.keys}/:id/limit`, async (visit) => (await settings()).changeLimit(visit))
  }
}

function mountOAuth(router: Router, route: PageRoute, runtime: Runtime): void {
  const publish = (path: string, documentFor: (runtime: Runtime, origin: string) => object): void => {
    const serve = (event: H3Event): Response => {
      const origin = publicUrlCalled(runtime.publicUrl, incomingOf(event).headers.host)
      return Response.json(documentFor(runtime, origin), { headers: ANY_PAGE })
    }
    router.on('GET', path, serve)
    router.on('OPTIONS', path, preflight)
  }
  publish(RESOURCE_METADATA_PATH, resourceMetadata)
  publish('/.well-known/oauth-protected-resource', resourceMetadata)

  if (runtime.settings.oauthIssuer) return

  publish('/.well-known/oauth-authorization-server', serverMetadata)
  const serve = async (event: H3Event): Promise<Response> => (await endpoints()).serveEndpoint(runtime, event)
  const { authorization, ...calledByApps } = OAUTH_PATHS
  for (const path of Object.values(calledByApps)) {
    router.on('POST', path, serve)
    router.on('OPTIONS', path, preflight)
  }
  for (const path of [authorization, `${authorization}/:id`]) router.on('GET', path, serve)
  route('GET', `${PATHS.consent}/:id`, async (visit) => (await consent()).askConsent(visit))
  route('POST', `${PATHS.consent}/:id`, async (visit) => (await consent()).recordConsent(visit))
}

function wantsPage({ req, url }: H3Event): boolean {
  const isNavigation = req.headers.get('accept')?.includes('text/html') ?? false
  const isAmongPages = AMONG_PAGES.test(url.pathname)
  return req.method === 'GET' ? isNavigation || isAmongPages : req.method === 'POST' && isNavigation && isAmongPages
}

/** A person who strays from the pages gets a page, and a program still gets JSON-RPC. */
export function pagesForPeople(runtime: Runtime, operations: Operations): Reword {
  return async (event, response) => {
    const isRefusal = response.status >= 400 && response.headers.get('content-type') === 'application/json'
    if (!isRefusal || !wantsPage(event)) return response
    const [{ Visit }, { showRefusal }] = await Promise.all([import('./visit.js'), import('./stray.js')])
    return showRefusal(new Visit(runtime, operations, event), response)
  }
}

/** Adds routes and no middleware, so /mcp is as fast as without. Each part loads at its first request. */
export function mountWeb(router: Router, runtime: Runtime, operations: Operations): void {
  const route: PageRoute = (method, path, handle) =>
    router.on(method, path, async (event) => {
      const { Visit } = await import('./visit.js')
      return new Visit(runtime, operations, event).answer(handle)
    })
  mountSettings(route, runtime)
  if (runtime.definition.http.oauth) mountOAuth(router, route, runtime)
}
