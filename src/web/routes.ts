import type { H3Event } from 'h3'
import type { Reword } from '../runtime/app.js'
import type { RouteHandler, Router } from '../runtime/http/router.js'
import { preflight } from './oauth/cors.js'
import { publishMetadata } from './oauth/discovery.js'
import { OAUTH_PATHS } from './oauth/metadata.js'
import { once } from './once.js'
import { ROUTES } from './paths.js'
import type { ServedSite } from './site.js'
import type { Visit } from './visit.js'

type ShowPage = (visit: Visit) => Promise<Response>
type PageRoute = (method: 'GET' | 'POST', path: string, show: ShowPage) => void

const signIn = (): Promise<typeof import('./sign-in/routes.js')> => import('./sign-in/routes.js')
const oidc = (): Promise<typeof import('./sign-in/oidc.js')> => import('./sign-in/oidc.js')
const settings = (): Promise<typeof import('./settings/routes.js')> => import('./settings/routes.js')
const consent = (): Promise<typeof import('./oauth/consent.js')> => import('./oauth/consent.js')

const AMONG_PAGES = /^\/(settings|docs)/i

function visiting(site: ServedSite, show: ShowPage): RouteHandler {
  return async (event) => {
    const { Visit } = await import('./visit.js')
    return new Visit(site, event).answer(show)
  }
}

function mountDocs(router: Router, route: PageRoute, site: ServedSite): void {
  const pages = once(async () => (await import('./docs.js')).docsPages(site))
  route('GET', ROUTES.docs, async (visit) => visit.show((await pages())(visit.query.get('tool'))))
  const toDocs = visiting(site, async (visit) => visit.redirect(site.paths.docs))
  for (const path of new Set(['/', router.basePath || '/'])) router.unlessMounted('GET', path, toDocs)
}

function mountSignIn(route: PageRoute, site: ServedSite): void {
  route('GET', ROUTES.signIn, async (visit) => (await signIn()).openLink(visit))
  route('POST', ROUTES.signOut, async (visit) => (await signIn()).signOut(visit))
  if (!site.settings.oidcIssuer) return
  const discover = once(async () => (await oidc()).discoverProvider(site))
  route('GET', ROUTES.provider, async (visit) => (await oidc()).leaveForProvider(visit, discover))
  route('GET', ROUTES.providerCallback, async (visit) => (await oidc()).returnFromProvider(visit, discover))
}

function mountSettings(route: PageRoute, { definition, paths }: ServedSite): void {
  // The address of a form is left in the browser's bar and history, from where it is asked for with a GET.
  for (const path of ['/settings', ROUTES.signOut, `${ROUTES.keys}/:id/revoke`, `${ROUTES.keys}/:id/limit`]) {
    route('GET', path, async (visit) => visit.redirect(paths.keys))
  }
  const turns = once(async () => new (await import('./settings/turns.js')).PageTurns())
  route('GET', ROUTES.keys, async (visit) => (await settings()).showSettings(visit, await turns()))
  route('POST', ROUTES.keys, async (visit) => (await settings()).createKey(visit, await turns()))
  route('POST', `${ROUTES.keys}/:id/revoke`, async (visit) => (await settings()).revokeKey(visit))
  if (definition.credits) {
    route('POST', `${ROUTES.keys}/:id/limit`, async (visit) => (await settings()).changeLimit(visit, await turns()))
  }
}

function mountAuthorizationServer(router: Router, route: PageRoute, site: ServedSite): void {
  const provider = once(async () => (await import('./oauth/provider.js')).createProvider(site))
  const endpoints = once(async () => (await import('./oauth/endpoints.js')).endpointsOf(site, await provider()))
  const serve: RouteHandler = async (event) => (await endpoints())(event)
  const { authorization, ...calledByApps } = OAUTH_PATHS
  for (const path of Object.values(calledByApps)) {
    router.on('POST', path, serve)
    router.on('OPTIONS', path, preflight)
  }
  for (const path of [authorization, `${authorization}/:id`]) router.on('GET', path, serve)
  route('GET', `${ROUTES.consent}/:id`, async (visit) => (await consent()).askConsent(visit, await provider()))
  route('POST', `${ROUTES.consent}/:id`, async (visit) => (await consent()).recordConsent(visit, await provider()))
}

function wantsPage({ req, url: { pathname } }: H3Event, basePath: string): boolean {
  const isNavigation = req.headers.get('accept')?.includes('text/html') ?? false
  const isAmongPages = pathname.startsWith(basePath) && AMONG_PAGES.test(pathname.slice(basePath.length))
  return req.method === 'GET' ? isNavigation || isAmongPages : req.method === 'POST' && isNavigation && isAmongPages
}

/** A person who strays from the pages gets a page, and a program still gets JSON-RPC. */
export function pagesForPeople(site: ServedSite): Reword {
  return async (event, response) => {
    const isRefusal = response.status >= 400 && response.headers.get('content-type') === 'application/json'
    if (!isRefusal || !wantsPage(event, site.paths.base)) return response
    const [{ Visit }, { showRefusal }] = await Promise.all([import('./visit.js'), import('./stray.js')])
    return showRefusal(new Visit(site, event), response)
  }
}

/** Adds routes and no middleware, so /mcp is as fast as without. Each part loads at its first request. */
export function mountWeb(router: Router, site: ServedSite): void {
  const route: PageRoute = (method, path, show) => router.on(method, path, visiting(site, show))
  mountDocs(router, route, site)
  mountSignIn(route, site)
  mountSettings(route, site)
  if (!site.definition.http.oauth) return
  publishMetadata(router, site)
  if (!site.settings.oauthIssuer) mountAuthorizationServer(router, route, site)
}
