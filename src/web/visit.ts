import { getCookie, type H3Event, parseCookies } from 'h3'
import { refusalForFailure } from '../runtime/failure.js'
import { declaresMoreThan, readBody } from '../runtime/http/body.js'
import type { Incoming } from '../runtime/http/incoming.js'
import { incomingOf } from '../runtime/http/router.js'
import { cookieForm } from './cookies.js'
import { type Page, PRIVATE_HEADERS, renderPage } from './pages/layout.js'
import { Problem, problemPage, unexpected } from './pages/problem.js'
import type { ServedSite } from './site.js'
import { type Throttled, throttle } from './throttle.js'

const MOST_FORM_BYTES = 16 * 1024

/** One request from a browser. */
export class Visit {
  readonly incoming: Incoming
  private readonly cookieForm: ReturnType<typeof cookieForm>
  private readonly cookiesToSet: string[] = []

  constructor(
    readonly site: ServedSite,
    readonly event: H3Event,
  ) {
    this.incoming = incomingOf(event)
    this.cookieForm = cookieForm(site)
  }

  /** The `:id` of the path. */
  get id(): string {
    return this.event.context.params?.id ?? ''
  }

  get query(): URLSearchParams {
    return this.event.url.searchParams
  }

  async answer(handle: (visit: Visit) => Promise<Response>): Promise<Response> {
    try {
      return await handle(this)
    } catch (error) {
      this.incoming.discardBody(this.site.definition.http.bodyTimeoutMs)
      const problem =
        error instanceof Problem ? error : unexpected(refusalForFailure(error, this.site, this.incoming.requestId))
      return this.show(problemPage(this.site.paths, problem))
    }
  }

  show(page: Page): Response {
    const address = this.incoming.method === 'POST' ? '' : undefined
    const { status, headers, body } = renderPage(this.site, { address, ...page })
    return this.respond(status, headers, body)
  }

  redirect(location: string): Response {
    return this.respond(303, { ...PRIVATE_HEADERS, location }, null)
  }

  cookie(purpose: string): string | undefined {
    return getCookie(this.event, this.cookieName(purpose))
  }

  /** Those that begin with `prefix`, of the cookies that came. */
  cookiePurposes(prefix: string): string[] {
    const names = Object.keys(parseCookies(this.event)).filter((name) => name.startsWith(this.cookieName(prefix)))
    return names.map((name) => name.slice(this.cookieName('').length))
  }

  /** A lifetime of 0 removes the cookie. */
  setCookie(purpose: string, value: string, seconds: number): void {
    const attributes = `Max-Age=${seconds}; ${this.cookieForm.attributes}`
    this.cookiesToSet.push(`${this.cookieName(purpose)}=${encodeURIComponent(value)}; ${attributes}`)
  }

  async readForm(): Promise<URLSearchParams> {
    const { incoming, site } = this
    const body = declaresMoreThan(incoming, MOST_FORM_BYTES)
      ? 'too-large'
      : await readBody(incoming, MOST_FORM_BYTES, site.definition.http.bodyTimeoutMs)
    if (body === 'too-large') throw new Problem(413, 'That form is too large', 'Go back and shorten what you entered.')
    if (body === 'too-slow') throw new Problem(408, 'That form did not arrive', 'Go back and send it again.')
    return new URLSearchParams(body.toString())
  }

  throttle(what: Throttled, subject = this.site.door.addressOf(this.incoming)): Promise<void> {
    return throttle(this.site.database, what, subject)
  }

  private cookieName(purpose: string): string {
    return this.cookieForm.prefix + purpose
  }

  private respond(status: number, headers: Record<string, string>, body: string | null): Response {
    const response = new Response(body, { status, headers })
    for (const cookie of this.cookiesToSet) response.headers.append('set-cookie', cookie)
    return response
  }
}
