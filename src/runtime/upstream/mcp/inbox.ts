import { setTimeout as sleep } from 'node:timers/promises'
import { isObject, type JsonObject } from '../../../definition/json.js'
import type { Caller } from '../answer.js'
import type { Incoming } from '../transport.js'
import { answerTo, isStream, messagesIn } from './messages.js'
import type { Wire } from './wire.js'

export type OnProgress = Caller['progress']

/** Some servers send the headers of a stream only with its first event. */
const HEADERS_PATIENCE_MS = 100

/** What a server says unasked, on a request's stream or on the session's own. */
export class Inbox {
  /** By progress token. */
  readonly watchers = new Map<unknown, OnProgress>()
  private listening: Promise<unknown> | undefined
  private connection: AbortController | undefined

  constructor(private readonly wire: Wire) {}

  /** A stream waits for each answer, so a flood of requests opens no flood of connections. */
  async receive(message: JsonObject): Promise<void> {
    const { id, method, params } = message
    if (method === undefined) return
    if (id != null && !this.wire.isModern) return this.wire.tell(answerTo(message))
    if (method !== 'notifications/progress' || !isObject(params) || typeof params.progress !== 'number') return
    const total = Number.isFinite(params.total) ? (params.total as number) : undefined
    const text = typeof params.message === 'string' ? params.message.toWellFormed() : undefined
    this.watchers.get(params.progressToken)?.(params.progress, total, text)
  }

  /**
   * Opens the session's own stream, if it is not open. The SDKs send there whatever a tool does not tie to its call, and
   * a tool that pinged or asked a client without that stream would wait for minutes. Never throws.
   */
  listen(): Promise<unknown> | undefined {
    if (this.wire.sessionId === undefined || this.listening) return this.listening
    const connection = new AbortController()
    const opened = this.wire.get({ signal: connection.signal })
    this.connection = connection
    this.listening = Promise.race([opened.catch(() => {}), sleep(HEADERS_PATIENCE_MS)])
    opened.then((reply) => this.follow(reply, connection)).catch(() => this.openAtNextCall())
    return this.listening
  }

  close(): void {
    this.connection?.abort()
  }

  private async follow(reply: Incoming, connection: AbortController): Promise<void> {
    // It offers no such stream, and is not asked again.
    if (reply.status !== 200 || !isStream(reply)) return connection.abort()
    for await (const message of messagesIn(reply)) await this.receive(message)
    this.openAtNextCall()
  }

  private openAtNextCall(): void {
    this.listening = undefined
  }
}
