import type { KoaContextWithOIDC } from 'oidc-provider'
import { refusalForFailure } from '../../runtime/failure.js'
import { isByAnotherName } from '../../runtime/http/origins.js'
import { renderPage } from '../pages/layout.js'
import { Problem, problemPage, unexpected } from '../pages/problem.js'
import type { ServedSite, Site } from '../site.js'
import { type Throttled, throttle } from '../throttle.js'
import { ANY_PAGE } from './cors.js'
import { sourceOf } from './endpoints.js'
import { OAUTH_PATHS } from './metadata.js'

export type ProviderSite = Site & Pick<ServedSite, 'door'>

type Context = Omit<KoaContextWithOIDC, 'oidc'>

const USED_PARAMETERS = /^(client_id|redirect_uri|response_type|state|code_challenge(_method)?|resource)$/
const ERROR_CODES: Record<number, string> = { 429: 'too_many_requests', 503: 'temporarily_unavailable' }

export function assertWithin({ database, door }: ProviderSite, what: Throttled, { req }: Context): Promise<void> {
  return throttle(database, what, door.addressOf(sourceOf(req)))
}

/** Scopes that the spec lacks, such as `openid`, are dropped. An app that then asks for none is offered them all. */
function fittedQuery({ definition }: Site, query: string): string {
  const given = new URLSearchParams(query)
  const declared = Object.keys(definition.scopes)
  const wanted = given.getAll('scope').flatMap((scopes) => scopes.split(' '))
  const asked = declared.filter((scope) => wanted.includes(scope))
  const fitted = new URLSearchParams([...given].filter(([name]) => USED_PARAMETERS.test(name)))
  // The provider grants nothing without a scope, and a service may have none of its own.
  fitted.set('scope', [...(asked.length > 0 ? asked : declared), 'offline_access'].join(' '))
  fitted.set('prompt', given.get('prompt') === 'none' ? 'none' : 'consent')
  return fitted.toString()
}

function answerWith(problem: Problem, context: Context, site: Site): void {
  context.remove('location')
  context.remove('www-authenticate')
  context.status = problem.status
  if (context.method === 'POST') {
    context.set(problem.headers)
    context.body = { error: ERROR_CODES[problem.status] ?? 'server_error', error_description: problem.message }
  } else {
    const { headers, body } = renderPage(site, problemPage(site.paths, problem))
    context.body = body
    context.set(headers)
  }
}

/** Around the provider: limits and a fitted request before it, and our own answers to failures after it. */
export function guardRequests(site: ProviderSite): (context: Context, next: () => Promise<unknown>) => Promise<void> {
  return async (context, next) => {
    // The routers on both sides ignore a final slash, so the checks here must too.
    const path = context.path.replace(/\/+$/, '').toLowerCase()
    try {
      if (path === OAUTH_PATHS.registration) await assertWithin(site, 'registrations', context)
      if (path === OAUTH_PATHS.authorization) {
        if (isByAnotherName(site.publicUrl, sourceOf(context.req).headers.host)) {
          return context.redirect(site.publicUrl + path + context.search)
        }
        await assertWithin(site, 'authorizations', context)
        context.querystring = fittedQuery(site, context.querystring)
      }
      await next()
    } catch (error) {
      context.state.failure = error
    }

    const { failure, problem } = context.state
    if (failure instanceof Problem) answerWith(failure, context, site)
    else if (failure)
      answerWith(unexpected(refusalForFailure(failure, site, sourceOf(context.req).requestId)), context, site)
    else if (problem) answerWith(problem, context, site)
    if (context.method === 'POST') context.set(ANY_PAGE)
  }
}
