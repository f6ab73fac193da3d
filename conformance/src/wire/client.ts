import type { Contract } from '../config/contract.js'
import type { Key, Target } from '../config/target.js'
import { listOf } from '../json.js'
import type { Progress } from '../run/progress.js'
import { Skip } from '../run/verdict.js'
import { type HttpRequest, type Reply, Transport } from './http.js'
import * as rpc from './messages.js'
import { type Demand, Pacer, type Purpose } from './pacer.js'

export interface Send {
  key?: Key
  body?: rpc.Message | rpc.Message[]
  /** Sent in place of the body's JSON. */
  text?: string
  method?: string
  url?: string
  revision?: string
  /** Added last; `undefined` removes one. */
  headers?: Record<string, string | undefined>
  /** Left out, the key's own session is used, and opened if need be. */
  session?: Session
  chunked?: boolean
  timeoutMs?: number
  /** A burst is neither paced nor retried: its refusals are the point. */
  purpose?: Purpose
}

export interface Session {
  id?: string
  /** The answers to `initialize` and to the notification after it. */
  opening?: Reply
  initialized?: Reply
  usedAt?: number
}

const THROTTLE_WORDS = /rate.?limit|too many (\w+ )?(requests|calls)|slow down|throttl|quota|calls (a|per|every) /i
const LONGEST_RETRY = 130_000
const ATTEMPTS = 4
const SURELY_ALIVE = 500

/** Speaks MCP to the target on the raw wire, within the contract's limits. */
export class Client {
  readonly pacer: Pacer
  readonly transport: Transport
  /** Every refusal of the run, for the check that reads them all. */
  readonly refusals: Reply[] = []
  revision = rpc.LEGACY.at(-1) as string
  readonly #sessions = new Map<string, Promise<Session>>()

  constructor(
    private readonly target: Target,
    private readonly contract: Contract,
    private readonly progress: Progress,
  ) {
    this.pacer = new Pacer(contract.limits, progress)
    this.transport = new Transport(target.timeoutMs)
  }

  async send(send: Send): Promise<Reply> {
    for (let attempt = 1; ; attempt++) {
      const session = send.session ?? (await this.session(send))
      const reply = await this.#exchange(send, session)
      session.usedAt = performance.now()
      const sessionEnded = reply.status === 404 && session.id && !rpc.answerIn(reply)?.id
      const reopens = sessionEnded && !send.session && attempt === 1
      if (reopens) this.#sessions.delete(this.#sessionName(send))
      if (send.purpose === 'burst') {
        // Opening another would spend the budget that is being counted.
        if (sessionEnded) throw new Skip('The server ended a session while the kit waited.', 'circumstance', reply)
        return reply
      }
      if (!reopens && !(await this.#waitedOut(reply, send, attempt))) return reply
    }
  }

  /** The session, made sure of before a burst: a server may end one that has been idle. */
  async liveSession(send: Send): Promise<Session> {
    const { id, usedAt = 0 } = await this.session(send)
    const isDoubtful = id !== undefined && performance.now() - usedAt > SURELY_ALIVE
    if (isDoubtful) await this.send({ ...send, body: rpc.idleRequest(send.revision ?? this.revision) })
    return this.session(send)
  }

  session(send: Send): Promise<Session> {
    if (!send.key?.account) return Promise.resolve({})
    const name = this.#sessionName(send)
    const session = this.#sessions.get(name) ?? this.open(send)
    this.#sessions.set(name, session)
    session.catch(() => this.#sessions.delete(name))
    return session
  }

  /** Another session than the one that the key's checks share, where the server has sessions. */
  async spareSession(key: Key): Promise<Session | undefined> {
    return (await this.session({ key })).id ? this.open({ key }) : undefined
  }

  /** Opens a new session. A refused opening is left for the caller, or the next request, to find. */
  async open({ key, url, timeoutMs, revision = this.revision }: Send): Promise<Session> {
    const common = { key, url, timeoutMs, revision }
    if (revision === rpc.MODERN) {
      return { opening: await this.send({ ...common, session: {}, body: rpc.request('server/discover') }) }
    }
    const opening = await this.send({ ...common, session: {}, body: rpc.initialize(revision) })
    if (!rpc.succeeded(opening)) return { opening }
    const id = listOf(opening.headers['mcp-session-id'])[0]
    const agreed = rpc.LEGACY.find((known) => known === rpc.resultIn(opening)?.protocolVersion) ?? revision
    const body = { jsonrpc: '2.0', method: 'notifications/initialized' }
    const initialized = await this.send({ ...common, revision: agreed, session: { id }, body })
    return { id, opening, initialized, usedAt: performance.now() }
  }

  /** A GET without a key. The target's headers go only to the target. */
  get(url: string): Promise<Reply> {
    const own = this.target.urls.some((known) => new URL(known).origin === new URL(url).origin)
    const headers = { accept: 'application/json, */*', ...(own && this.target.headers) }
    return this.transport.send({ method: 'GET', url, headers })
  }

  demandOf({ key, body }: Send): Demand {
    const calls = listOf(body).filter(({ method }) => method === 'tools/call')
    return { key, messages: Math.max(1, listOf(body).length), tools: calls.map(({ params }) => String(params?.name)) }
  }

  /** A guess from the wording. It makes the kit wait or skip, and never decides a verdict. */
  soundsThrottled(reply: Reply): boolean {
    if (reply.status === 429) return true
    const words = rpc.wordsOf(reply)
    const sentences = Object.entries(this.contract.sentences).filter(([code]) => /rate|quota_/.test(code))
    const known = sentences.some(([, sentence]) => rpc.isSentence(words, sentence))
    return reply.status === 200 && !rpc.succeeded(reply) && (known || THROTTLE_WORDS.test(words))
  }

  requestFor(send: Send, session: Session): HttpRequest {
    const { key, body, method = 'POST', url = this.target.url, revision = this.revision, chunked } = send
    const single = Array.isArray(body) ? undefined : body
    const mirrored = revision === rpc.MODERN ? single : undefined
    const headers = {
      accept: 'application/json, text/event-stream',
      'content-type': method === 'POST' ? 'application/json' : undefined,
      authorization: key && `Bearer ${key.token}`,
      'mcp-protocol-version': revision === rpc.BATCHING || single?.method === 'initialize' ? undefined : revision,
      'mcp-session-id': session.id,
      'mcp-method': mirrored?.method,
      'mcp-name': mirrored?.params?.name,
      ...this.target.headers,
      ...send.headers,
    }
    const present = Object.entries(headers).filter((entry): entry is [string, string] => typeof entry[1] === 'string')
    const text = send.text ?? JSON.stringify(single ? rpc.inRevision(single, revision) : body)
    return { method, url, headers: Object.fromEntries(present), body: text, chunked }
  }

  #sessionName({ key, url = this.target.url, revision = this.revision }: Send): string {
    return `${key?.token} ${url} ${revision}`
  }

  async #exchange(send: Send, session: Session): Promise<Reply> {
    const { purpose = 'check' } = send
    const demand = this.demandOf(send)
    if (purpose !== 'cleanup') this.progress.signal.throwIfAborted()
    const settle = purpose === 'burst' ? this.pacer.record(demand) : await this.pacer.take(demand, purpose)
    let reply: Reply | undefined
    try {
      reply = await this.transport.send(this.requestFor(send, session), send.timeoutMs)
      if (reply.status !== 202 && !rpc.succeeded(reply)) this.refusals.push(reply)
      return reply
    } finally {
      const accepted = reply !== undefined && reply.status < 300
      settle({ accepted, served: reply !== undefined && (reply.status === 202 || rpc.succeeded(reply)) })
    }
  }

  /** Other traffic, or a limit tighter than declared, can refuse a request that the pacer let through. */
  async #waitedOut(reply: Reply, send: Send, attempt: number): Promise<boolean> {
    if (!this.soundsThrottled(reply)) return false
    const limits = this.pacer.chargesOf(this.demandOf(send)).map(([{ limit }]) => limit)
    const http = reply.status === 429
    const suspects = limits.filter(({ refusal }) => http || refusal !== 'http')
    // In a batch, the other messages have run, and must not run again.
    if (!http && (suspects.length === 0 || Array.isArray(send.body))) return false

    const windows = suspects.filter(({ isQuota }) => !isQuota).map(({ windowMs }) => windowMs)
    const asked = (rpc.retryAfterOf(reply) ?? 0) * 1000
    const trusted = asked > 0 && attempt <= 2
    const pause = trusted ? asked : Math.max(asked, ...windows, http ? 1000 * attempt : 0)
    if (pause === 0 || pause > LONGEST_RETRY || attempt >= (http ? ATTEMPTS : 2)) {
      throw new Skip('A limit refused the kit, and waiting would not help.', 'circumstance', reply)
    }
    await this.progress.wait(pause + 100, 'a limit that refused the kit')
    return true
  }
}
