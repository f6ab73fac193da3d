import { randomUUID } from 'node:crypto'
import { getCookie, type H3Event, parseCookies } from 'h3'
import type { Operations } from '../operations/operations.js'
import { refusalForFailure } from '../runtime/failure.js'
import { declaresMoreThan, readBody } from '../runtime/http/body.js'
import type { Incoming } from '../runtime/http/incoming.js'
import { incomingOf } from '../runtime/http/router.js'
import type { Runtime } from '../runtime/runtime.js'
import { type Page, PRIVATE_HEADERS, renderPage } from './pages/layout.js'
import { Problem, problemPage, unexpected } from './pages/problem.js'
import { type Throttled, throttle } from './throttle.js'

const MOST_FORM_BYTES = 16 * 1024

/** One request from a browser. */
export class Visit {
  readonly incoming: Incoming
  private readonly isSecure: boolean
  private readonly cookiesToSet: string[] = []

  constructor(
    readonly runtime: Runtime,
    readonly operations: Operations,
    readonly event: H3Event,
  ) {
    this.incoming = incomingOf(event)
    this.isSecure = runtime.publicUrl.startsWith('https:')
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
      this.incoming.discardBody(this.runtime.definition.http.bodyTimeoutMs)
      const problem =
        error instanceof Problem ? error : unexpected(refusalForFailure(error, this.runtime, randomUUID()))
      return this.show(problemPage(problem))
    }
  }

  show(page: Page): Response {
    const address = this.incoming.method === 'POST' ? '' : undefined
    const { status, headers, body } = renderPage(this.runtime.definition, { address, ...page })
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

  /** Lax, because an OAuth flow arrives from another site. A lifetime of 0 removes the cookie. */
  setCookie(purpose: string, value: string, seconds: number): void {
    const attributes = `Path=/; Max-Age=${seconds}; HttpOnly; SameSite=Lax${this.isSecure ? '; Secure' : ''}`
    this.cookiesToSet.push(`${this.cookieName(purpose)}=${encodeURIComponent(value)}; ${attributes}`)
  }

  async readForm(): Promise<URLSearchParams> {
    const { incoming, runtime } = this
    const body = declaresMoreThan(incoming, MOST_FORM_BYTES)
      ? 'too-large'
      : await readBody(incoming, MOST_FORM_BYTES, runtime.definition.http.bodyTimeoutMs)
    if (body === 'too-large') throw new Problem(413, 'That form is too large', 'Go back and shorten what you entered.')
    if (body === 'too-slow') throw new Problem(408, 'That form did not arrive', 'Go back and send it again.')
    return new URLSearchParams(body.toString())
  }

  throttle(what: Throttled, subject = this.runtime.door.addressOf(this.incoming)): Promise<void> {
    return throttle(this.runtime, what, subject)
  }

  /** Cookies ignore ports, so the name keeps services on one host apart. `__Host-` keeps sibling domains out. */
  private cookieName(purpose: string): string {
    return `${this.isSecure ? '__Host-' : ''}${this.runtime.definition.name.replace(/[^\w-]/g, '-')}-${purpose}`
  }

  private respond(status: number, headers: Record<string, string>, body: string | null): Response {
    const response = new Response(body, { status, headers })
    for (const cookie of this.cookiesToSet) response.headers.append('set-cookie', cookie)
    return response
  }
}
