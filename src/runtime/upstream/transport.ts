import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http'
import https from 'node:https'
import { pipeline, type Transform } from 'node:stream'
import { urlToHttpOptions } from 'node:url'
import { createBrotliDecompress, createUnzip } from 'node:zlib'
import { type Trip, UpstreamFailure } from './answer.js'

export interface Outgoing {
  method: string
  url: URL
  /** Sent as it is, in place of the URL's path and query, which `URL` would normalise. */
  target?: string
  headers: Record<string, string>
  body?: string | Uint8Array
  signal: AbortSignal
  /** Whether it may be sent again when a kept connection turns out to be dead. Never for an acting call. */
  isRepeatable: boolean
  /** Of the call that this request is, as opposed to a handshake. */
  trip?: Trip
}

export interface Incoming {
  status: number
  headers: IncomingHttpHeaders
  /** Throws `UpstreamFailure` past the size cap, or if it breaks off. Leaving it early closes the connection. */
  body: AsyncIterable<Buffer>
}

/** Below the five seconds after which many servers close an idle connection, so that a request does not race that. */
const IDLE_MS = 4000
const MOST_REDIRECTS = 5
const REDIRECTS = [301, 302, 303, 307, 308]
const DECODERS = new Map<string | undefined, () => Transform>([
  ['gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
])

function unreachable(error: unknown): UpstreamFailure {
  if (error instanceof UpstreamFailure) return error
  return new UpstreamFailure({ kind: 'unreachable', reason: String((error as { code?: string }).code ?? 'failed') })
}

function chunksOf(response: IncomingMessage): AsyncIterable<Buffer> | Buffer[] {
  const decoder = DECODERS.get(response.headers['content-encoding'])
  if (decoder) return pipeline(response, decoder(), () => {})
  // A small reply has come with its headers, and iterating over a stream costs more than the rest of reading it.
  return response.complete ? [response.read() ?? Buffer.alloc(0)] : response
}

async function* capped(response: IncomingMessage, mostBytes: number, trip: Trip | undefined): AsyncGenerator<Buffer> {
  let bytes = 0
  try {
    for await (const chunk of chunksOf(response)) {
      bytes += chunk.length
      if (bytes > mostBytes) throw new UpstreamFailure({ kind: 'too-large' })
      if (trip?.hold?.(chunk.length) === false) throw new UpstreamFailure({ kind: 'no-room' })
      yield chunk
    }
  } catch (error) {
    throw unreachable(error)
  }
}

export async function readAll({ body }: Incoming): Promise<Buffer> {
  const chunks: Buffer[] = []
  for await (const chunk of body) chunks.push(chunk)
  return Buffer.concat(chunks)
}

/** For a reply that is no success. Its status counts even if its body cannot be read. */
export async function failureOf(reply: Incoming): Promise<UpstreamFailure> {
  const text = await readAll(reply).then(String, () => '')
  return new UpstreamFailure({ kind: 'status', status: reply.status, headers: reply.headers, text })
}

/** The request that a redirect asks for. One to another origin is never made: it could lead anywhere that this host reaches. */
function redirected(outgoing: Outgoing, { statusCode: status, headers: { location = '' } }: IncomingMessage): Outgoing {
  const { method, url: from, target, trip } = outgoing
  const isRead = method === 'GET' || method === 'HEAD'
  // 303 follows work that is done, and 302 is used both for that and for an address that has moved.
  if (trip?.effect === 'unknown' && (isRead || status !== 302))
    trip.effect = status === 303 && !isRead ? 'done' : 'none'

  const base = target === undefined ? from.href : from.origin + target
  const url = URL.canParse(location, base) ? new URL(location, base) : undefined
  if (url?.origin !== from.origin) {
    const reason = `It redirects to ${url?.origin ?? 'no valid address'}, and only its own origin is followed.`
    throw new UpstreamFailure({ kind: 'misconfigured', reason })
  }
  Object.assign(url, { username: from.username, password: from.password })
  if (isRead || status === 307 || status === 308) return { ...outgoing, url, target: undefined }
  if (status !== 303) {
    throw new UpstreamFailure({ kind: 'misconfigured', reason: `It answers ${method} with the redirect ${status}.` })
  }
  const { 'content-type': _type, ...headers } = outgoing.headers
  return { method: 'GET', url, headers, signal: outgoing.signal, isRepeatable: true }
}

/** The connections to one upstream, which are kept between calls. */
export class Transport {
  private readonly agents = {
    http: new http.Agent({ keepAlive: true, timeout: IDLE_MS }),
    https: new https.Agent({ keepAlive: true, timeout: IDLE_MS }),
  }

  constructor(private readonly mostReplyBytes: number) {}

  /** Resolves once the headers are there, whatever the status. Throws `UpstreamFailure`. */
  async send(first: Outgoing): Promise<Incoming> {
    let outgoing = first
    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      const response = await this.exchange(outgoing)
      const { statusCode: status = 0, headers } = response
      if (!REDIRECTS.includes(status))
        return { status, headers, body: capped(response, this.mostReplyBytes, first.trip) }
      // Its body could be endless.
      if (response.complete) response.resume()
      else response.destroy()
      outgoing = redirected(outgoing, response)
    }
    throw new UpstreamFailure({ kind: 'misconfigured', reason: `It redirects more than ${MOST_REDIRECTS} times.` })
  }

  close(): void {
    for (const agent of Object.values(this.agents)) agent.destroy()
  }

  private exchange(outgoing: Outgoing): Promise<IncomingMessage> {
    const { method, url, target, body, signal, trip } = outgoing
    const isSecure = url.protocol === 'https:'
    // Node states no length for a DELETE's body by itself.
    const length = body !== undefined && { 'content-length': Buffer.byteLength(body) }
    const headers = { 'user-agent': 'lintel', ...outgoing.headers, ...length }
    const agent = isSecure ? this.agents.https : this.agents.http

    return new Promise((resolve, reject) => {
      const path = target ?? url.pathname + url.search
      const request = (isSecure ? https : http).request({
        ...urlToHttpOptions(url),
        path,
        method,
        headers,
        agent,
        signal,
      })
      const markSent = (): void => {
        if (trip?.effect === 'none') trip.effect = 'unknown'
      }
      let isAnswered = false
      request.once('socket', (socket) => {
        if (request.reusedSocket) markSent()
        else socket.once(isSecure ? 'secureConnect' : 'connect', markSent)
      })
      request.once('response', (response) => {
        isAnswered = true
        resolve(response)
      })
      request.on('error', (error: NodeJS.ErrnoException) => {
        const wasDead = !isAnswered && request.reusedSocket && error.code === 'ECONNRESET'
        if (wasDead && outgoing.isRepeatable) resolve(this.exchange({ ...outgoing, isRepeatable: false }))
        else reject(unreachable(error))
      })
      request.end(body)
    })
  }
}
