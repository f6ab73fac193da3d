import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http'
import { Readable } from 'node:stream'
import type { H3Event } from 'h3'

/** A request as the runtime reads it. Node's own objects are used where there are any: the web ones cost half the speed. */
export interface Incoming {
  method: string
  headers: IncomingHttpHeaders
  /** The other end of the socket. */
  peer: string
  body: Readable
  /** Undefined for a request made in this process. */
  response: ServerResponse | undefined
}

export function incomingOf(event: H3Event): Incoming {
  const node = event.runtime?.node
  if (node) {
    const request = node.req as IncomingMessage
    return {
      method: request.method as string,
      headers: request.headers,
      peer: request.socket.remoteAddress ?? '::',
      body: request,
      response: node.res as ServerResponse,
    }
  }
  const { method, headers, body } = event.req
  return {
    method,
    headers: { host: event.url.host, ...Object.fromEntries(headers) },
    peer: '127.0.0.1',
    body: Readable.from(body ?? [], { objectMode: false }),
    response: undefined,
  }
}
