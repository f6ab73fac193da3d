import { randomInt } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { isObject, type JsonObject } from '../../../definition/json.js'
import { MODERN_REVISION } from '../../../definition/revisions.js'
import { UpstreamFailure } from '../answer.js'
import type { Incoming } from '../transport.js'
import { Inbox, type OnProgress } from './inbox.js'
import { answers, type Bookmark, errorIn, isStream, messagesIn } from './messages.js'
import { headerValue } from './mirrors.js'
import { Rejection, unanswered } from './rejection.js'
import type { Sending, Wire } from './wire.js'

export interface Asking extends Sending {
  onProgress?: OnProgress
}

export const CLIENT = { name: 'lintel', version: '1' }
const MODERN_META = {
  'io.modelcontextprotocol/protocolVersion': MODERN_REVISION,
  'io.modelcontextprotocol/clientCapabilities': {},
  'io.modelcontextprotocol/clientInfo': CLIENT,
}
/** How long a stream may stay open after its response. One that ends in time leaves its connection for the next. */
const LINGER_MS = 1000
const RESUME_MS = { least: 20, usual: 250, most: 60_000 }
const NOT_MCP = 'Its reply is no response of MCP. Check that its address is a Streamable HTTP endpoint.'

/** Requests and their responses on one wire, in either era. */
export class Channel {
  readonly inbox: Inbox
  /** A server without sessions sees every client's ids, and a cancellation must not hit another's request. */
  private lastId = randomInt(2 ** 30)
  private readonly cancellations = new Set<Promise<void>>()

  constructor(readonly wire: Wire) {
    this.inbox = new Inbox(wire)
  }

  /** Throws `UpstreamFailure` if no answer comes. */
  async request(method: string, params: JsonObject, asking: Asking): Promise<JsonObject | Rejection> {
    const { signal, onProgress } = asking
    signal.throwIfAborted()
    const id = ++this.lastId
    const connection = new AbortController()
    const cancel = (): void => {
      connection.abort()
      // In the modern era, hanging up says it all.
      if (method === 'tools/call' && !this.wire.isModern) this.cancel(id)
    }
    signal.addEventListener('abort', cancel)
    if (onProgress) this.inbox.watchers.set(id, onProgress)
    try {
      const reply = await this.post(id, method, params, { ...asking, signal: connection.signal })
      if (reply.status < 200 || reply.status > 299) return await Rejection.of(reply)
      if (method === 'initialize') this.wire.sessionId = reply.headers['mcp-session-id'] as string | undefined
      const response = await this.responseTo(id, reply, connection)
      const error = errorIn(response)
      if (error) return new Rejection(error)
      if (isObject(response.result)) return response.result
      throw unanswered('Its response has neither a result nor an error.')
    } finally {
      signal.removeEventListener('abort', cancel)
      this.inbox.watchers.delete(id)
    }
  }

  /** Never throws. */
  async end(): Promise<void> {
    this.inbox.close()
    await Promise.all(this.cancellations)
    await this.wire.endSession()
  }

  private cancel(requestId: number): void {
    const told = this.wire.tell({ method: 'notifications/cancelled', params: { requestId } })
    this.cancellations.add(told)
    told.then(() => this.cancellations.delete(told))
  }

  private post(id: number, method: string, params: JsonObject, asking: Asking): Promise<Incoming> {
    const progress = asking.onProgress && { progressToken: id }
    if (!this.wire.isModern) return this.wire.post({ id, method, params: { ...params, _meta: progress } }, asking)
    const name = typeof params.name === 'string' && { 'mcp-name': headerValue(params.name) }
    const headers = { ...asking.headers, 'mcp-method': method, ...name }
    const _meta = { ...MODERN_META, ...progress }
    return this.wire.post({ id, method, params: { ...params, _meta } }, { ...asking, headers })
  }

  /** A legacy stream that ends early is taken up where it stopped, which does not send the request again. */
  private async responseTo(id: number, first: Incoming, connection: AbortController): Promise<JsonObject> {
    const { signal } = connection
    const bookmark: Bookmark = {}
    const canResume = (): boolean => Boolean(bookmark.eventId) && !this.wire.isModern
    for (let reply = first; ; ) {
      const response = await this.read(id, reply, bookmark, connection).catch((error) => {
        if (!(error instanceof UpstreamFailure && error.failure.kind === 'unreachable' && canResume())) throw error
      })
      if (response) return response
      if (!canResume()) throw unanswered(isStream(reply) ? 'Its stream ended without a response.' : NOT_MCP)
      const { least, usual, most } = RESUME_MS
      await sleep(Math.min(Math.max(bookmark.waitMs ?? usual, least), most), undefined, { signal })
      reply = await this.wire.get({ signal, headers: { 'last-event-id': bookmark.eventId as string } })
      if (reply.status === 200 && isStream(reply)) continue
      connection.abort()
      throw unanswered(`Its stream broke off, and it answered ${reply.status} when asked for the rest.`)
    }
  }

  private read(
    id: number,
    reply: Incoming,
    at: Bookmark,
    connection: AbortController,
  ): Promise<JsonObject | undefined> {
    return new Promise((resolve, reject) => {
      let linger: NodeJS.Timeout | undefined
      const readToEnd = async (): Promise<undefined> => {
        for await (const message of messagesIn(reply, at)) {
          if (answers(message, id)) {
            linger ??= setTimeout(() => connection.abort(), LINGER_MS).unref()
            resolve(message)
          } else await this.inbox.receive(message)
        }
      }
      readToEnd()
        .then(resolve, reject)
        .finally(() => clearTimeout(linger))
    })
  }
}
