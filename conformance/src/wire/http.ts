import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http'
import https from 'node:https'
import { inSeconds } from '../config/units.js'
import { isResponse, type Message, messagesIn } from './json-rpc.js'

export interface HttpRequest {
  method: string
  url: string
  headers: Record<string, string>
  body?: string
  chunked?: boolean
}

export interface Reply {
  request: HttpRequest
  status: number
  headers: IncomingHttpHeaders
  text: string
  /** The JSON-RPC messages in the body, whether it is JSON or an event stream. */
  messages: Message[]
  sentAt: number
  receivedAt: number
}

/** No complete answer came. */
export class NoReply extends Error {
  constructor(
    readonly request: HttpRequest,
    message: string,
    readonly code: string | undefined,
  ) {
    super(message)
  }
}

export function isTimeout(error: unknown): error is NoReply {
  return error instanceof NoReply && error.code === 'TIMEOUT'
}

const LARGEST_REPLY = 32 * 1024 * 1024

/** Sends exactly the request given, which `fetch` does not, and never follows a redirect. */
export class Transport {
  // Idle sockets are dropped before a server would, so that no request is lost to a closing connection.
  readonly #agents = {
    http: new http.Agent({ keepAlive: true, timeout: 1500 }),
    https: new https.Agent({ keepAlive: true, timeout: 1500 }),
  }

  constructor(readonly timeoutMs: number) {}

  send(request: HttpRequest, timeoutMs = this.timeoutMs): Promise<Reply> {
    const { method, url, body, chunked } = request
    const secure = new URL(url).protocol === 'https:'
    const headers = { ...request.headers }
    if (body !== undefined && !chunked) headers['content-length'] = String(Buffer.byteLength(body))
    // A server may hang up after a large body, so that one gets a connection of its own.
    const agent = chunked || (body?.length ?? 0) > 4096 ? false : this.#agents[secure ? 'https' : 'http']

    return new Promise((resolve, reject) => {
      const sentAt = performance.now()
      const outgoing = (secure ? https : http).request(url, { method, headers, agent })
      const giveUp = (error: NodeJS.ErrnoException): void => {
        clearTimeout(timer)
        outgoing.destroy()
        reject(new NoReply(request, error.message || String(error.code), error.code))
      }
      const late = { name: 'Timeout', code: 'TIMEOUT', message: `no complete answer within ${inSeconds(timeoutMs)}` }
      const timer = setTimeout(giveUp, timeoutMs, late)
      const onError = (error: NodeJS.ErrnoException): void => {
        // The server closed a kept connection just as it was used again. A tool call is never sent twice.
        const stale = outgoing.reusedSocket && error.code === 'ECONNRESET' && !body?.includes('"tools/call"')
        if (stale && performance.now() - sentAt < timeoutMs / 2) resolve(this.send(request, timeoutMs))
        giveUp(error)
      }
      outgoing.on('error', onError).on('response', (incoming) => {
        // A server that refuses early may reset the rest of the upload. Its answer still counts.
        outgoing.off('error', onError).on('error', () => undefined)
        readBody(incoming, request).then((text) => {
          clearTimeout(timer)
          const { statusCode: status = 0, headers } = incoming
          const messages = messagesIn(text, isStream(headers))
          resolve({ request, status, headers, text, messages, sentAt, receivedAt: performance.now() })
        }, giveUp)
      })
      if (chunked) outgoing.write(body)
      outgoing.end(chunked ? undefined : body)
    })
  }

  close(): void {
    for (const agent of Object.values(this.#agents)) agent.destroy()
  }
}

export function isStream(headers: IncomingHttpHeaders): boolean {
  return /^text\/event-stream/i.test(headers['content-type'] ?? '')
}

function readBody(incoming: IncomingMessage, request: HttpRequest): Promise<string> {
  return new Promise((resolve, reject) => {
    let text = ''
    const asked = (): number => messagesIn(request.body ?? '', false).filter(({ id }) => id !== undefined).length
    // A stream need not close after its last response, and a GET stream never does.
    const stopIfAnswered = (): void => {
      if (!isStream(incoming.headers) || messagesIn(text, true).filter(isResponse).length < asked()) return
      setTimeout(() => {
        resolve(text)
        if (!incoming.complete) incoming.destroy()
      }, 50)
    }
    incoming.setEncoding('utf8').on('data', (chunk: string) => {
      text += chunk
      if (text.length > LARGEST_REPLY) reject(new Error('an answer of more than 32 MiB'))
      else if (/[\r\n]$/.test(chunk) && chunk.length + 1_000_000 > text.length) stopIfAnswered()
    })
    incoming.on('end', () => resolve(text)).on('error', reject)
    if (request.method === 'GET') stopIfAnswered()
  })
}
