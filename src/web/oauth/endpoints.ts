import type { IncomingMessage, ServerResponse } from 'node:http'
import type { H3Event } from 'h3'
import type Provider from 'oidc-provider'
import { fetchNodeHandler } from 'srvx/node'
import { declaresMoreThan, readBody } from '../../runtime/http/body.js'
import type { Incoming } from '../../runtime/http/incoming.js'
import { incomingOf } from '../../runtime/http/router.js'
import type { Site } from '../site.js'

// The provider wants Node's request. It is given one that is made up, so that it is the same under every host.

/** `baseUrl` is how Express tells the provider where it is mounted. */
type MadeUpRequest = IncomingMessage & { baseUrl: string; source: Incoming }

/** The provider's own cap. */
export const MOST_BODY_BYTES = 56 * 1024
/** The others describe the connection, a proxy, or the body as it was before a host's parser read it. */
const PASSED_HEADERS = ['accept', 'authorization', 'content-type', 'cookie']

/** Who really sent what the provider is serving. */
export const sourceOf = (request: IncomingMessage): Incoming => (request as MadeUpRequest).source

/** One that is too large or too slow is passed on as one that broke off, for the provider to count, refuse and log. */
async function bodyOf(incoming: Incoming, timeoutMs: number): Promise<{ body: Buffer; length: number }> {
  const body = declaresMoreThan(incoming, MOST_BODY_BYTES)
    ? 'too-large'
    : await readBody(incoming, MOST_BODY_BYTES, timeoutMs)
  if (Buffer.isBuffer(body)) return { body, length: body.length }
  incoming.discardBody(timeoutMs)
  return { body: Buffer.alloc(0), length: MOST_BODY_BYTES }
}

export function endpointsOf(
  { definition, paths }: Pick<Site, 'definition' | 'paths'>,
  provider: Provider,
): (event: H3Event) => Promise<Response> {
  const listener = provider.callback()
  return async (event) => {
    const incoming = incomingOf(event)
    const { method } = incoming
    const headers = new Headers()
    for (const name of PASSED_HEADERS) {
      const value = incoming.headers[name]
      if (value !== undefined) headers.set(name, value)
    }
    const sent = method === 'POST' ? await bodyOf(incoming, definition.http.bodyTimeoutMs) : undefined
    if (sent) headers.set('content-length', String(sent.length))

    const { origin, pathname, search } = event.url
    const url = origin + pathname.slice(paths.base.length) + search
    const serve = (request: IncomingMessage, response: ServerResponse): Promise<void> =>
      listener(Object.assign(request, { baseUrl: paths.base, source: incoming }) satisfies MadeUpRequest, response)
    return fetchNodeHandler(serve, new Request(url, { method, headers, body: sent?.body }))
  }
}
