import { randomUUID } from 'node:crypto'
import type { IncomingMessage, ServerResponse } from 'node:http'
import type { Http2ServerRequest, Http2ServerResponse } from 'node:http2'
import type { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import type { App } from '../../runtime/app.js'
import type { Client, Incoming, RequestHeaders } from '../../runtime/http/incoming.js'
import type { Reply } from '../../runtime/http/reply.js'
import { drainBody } from './draining.js'
import { bodyReadByHost } from './host-body.js'

/** Serves Lintel's own routes. Any other request goes to `next`, or without one gets a 404. */
export type NodeHandler = (
  request: IncomingMessage | Http2ServerRequest,
  response: ServerResponse | Http2ServerResponse,
  next?: () => void,
) => void

/** Express takes the path that it mounted a handler at off `url`. */
function targetOf(request: IncomingMessage & { originalUrl?: string }): string {
  return request.originalUrl ?? request.url ?? '/'
}

/** Under HTTP/2 only the response's stream says so. */
function isClosed(response: ServerResponse & { stream?: { destroyed: boolean } }): boolean {
  return (response.stream ?? response).destroyed
}

class NodeClient implements Client {
  constructor(private readonly response: ServerResponse) {}

  get isGone(): boolean {
    return isClosed(this.response)
  }

  whenGone(listener: () => void): () => void {
    this.response.once('close', listener)
    return () => this.response.off('close', listener)
  }

  dropIfStalled(ms: number): void {
    this.response.setTimeout(ms)
  }
}

class NodeIncoming implements Incoming {
  readonly requestId: string = randomUUID()
  readonly method: string
  readonly target: string
  readonly headers: RequestHeaders
  readonly peer: string | undefined
  readonly client: Client

  constructor(
    private readonly request: IncomingMessage,
    response: ServerResponse,
  ) {
    // Only Set-Cookie comes as a list, and no request has one.
    const headers = request.headers as RequestHeaders
    this.method = request.method as string
    this.target = targetOf(request)
    this.headers = request.httpVersionMajor === 2 ? { host: headers[':authority'], ...headers } : headers
    this.peer = request.socket.remoteAddress
    this.client = new NodeClient(response)
  }

  takeBody(exact: boolean): Buffer | Readable {
    const { request } = this
    if (request.readableDidRead || request.readableEnded) return bodyReadByHost(request, exact)
    const buffered = request.readableLength
    if (buffered === 0 || buffered !== Number(this.headers['content-length'])) return request
    const body: Buffer = request.read(buffered)
    request.resume()
    return body
  }

  discardBody(timeoutMs: number): void {
    const { request } = this
    if (request.complete) request.resume()
    else drainBody(request, timeoutMs, () => request.complete || request.socket.destroy())
  }
}

/** Adds to the cookies and `Vary` that a host app has set. */
function send(response: ServerResponse, { status, headers, cookies, body }: Reply): void {
  const isStream = body instanceof ReadableStream
  // A host app's own timeout may have answered already.
  if (response.headersSent || isClosed(response)) {
    if (isStream) body.cancel().catch(() => {})
    return
  }
  if (cookies?.length)
    response.setHeader('set-cookie', [response.getHeader('set-cookie') ?? [], cookies].flat().map(String))
  if (headers.vary && response.hasHeader('vary')) headers.vary = `${response.getHeader('vary')}, ${headers.vary}`
  response.writeHead(status, headers)
  // A failure is the client's hanging up, or a stream that broke off, which the closed connection tells the client.
  if (isStream) pipeline(body, response).catch(() => {})
  else response.end(body)
}

export function nodeAdapter(app: App): NodeHandler {
  return (given, givenResponse, next) => {
    // HTTP/2's objects imitate HTTP/1's.
    const request = given as IncomingMessage
    const response = givenResponse as ServerResponse
    if (next && !app.router.isOwn(request.method as string, targetOf(request))) return next()
    // The client hung up while it waited, and its address went with it.
    if (request.socket.destroyed) return
    app.answer(new NodeIncoming(request, response), (reply) => send(response, reply))
  }
}
