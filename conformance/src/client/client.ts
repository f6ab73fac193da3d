import { anonymousKeyOf, isClosedToAnonymous } from '../config/anonymous.js'
import type { Contract } from '../config/contract.js'
import { credentialOf, type Target } from '../config/target.js'
import { listOf } from '../json.js'
import { isCapRefusal, pauseAfterCap } from '../limits/cap-refusals.js'
import { ServerClock } from '../limits/clock.js'
import { type Demand, Pacer } from '../limits/pacer.js'
import { Seats } from '../limits/seats.js'
import { ATTEMPTS, cutShortBy, pauseAfter, soundsThrottled } from '../limits/throttling.js'
import type { Progress } from '../progress.js'
import { CutShort, OutOfTime, Skip } from '../verdict.js'
import { sharesOrigin } from '../wire/addresses.js'
import { type HttpRequest, isTimeout, type Reply, Transport } from '../wire/http.js'
import * as rpc from '../wire/messages.js'
import { codeIn, detailIn } from '../wire/sentences.js'
import { reachedUpstream } from '../wire/upstream-refusals.js'
import { RequestIds } from './request-ids.js'
import type { Send, Session } from './send.js'
import { Sessions, saysSessionEnded } from './sessions.js'

/** How long after a deadline the kit still waits for an answer. */
const LAST_ANSWER = 2000
const LONGEST_UPSTREAM_WAIT = 10_000

/** A refusal by the endpoint of what a check asked for. A page that is not there, or a session's end, is none. */
function isNoteworthy({ method, purpose, isForPage }: Send, reply: Reply): boolean {
  if (!method) return reply.status !== 202 && !rpc.succeeded(reply)
  return reply.status >= 400 && purpose !== 'cleanup' && !isForPage
}

/** Speaks MCP to the target on the raw wire, within the contract's limits. */
export class Client {
  readonly pacer: Pacer
  readonly seats: Seats
  readonly requestIds: RequestIds
  readonly transport: Transport
  readonly clock = new ServerClock()
  /** Each is told of every answer from the moment that it is added. */
  readonly listeners: ((send: Send, reply: Reply) => void)[] = []
  readonly sessions = new Sessions(this)
  /** Every refusal of the run, for the check that reads them all. */
  readonly refusals: Reply[] = []
  /** Each time that a limit ended some work, even if the check went on without it. */
  readonly cuts: CutShort[] = []
  revision = rpc.LEGACY.at(-1) as string
  readonly #shutOut = new Set<string>()
  readonly #sends = new WeakMap<Reply, Send>()

  constructor(
    readonly target: Target,
    private readonly contract: Contract,
    private readonly progress: Progress,
  ) {
    this.pacer = new Pacer(contract.limits, progress, target.allow.exhaust)
    this.seats = new Seats(contract.caps, this.pacer.kinds)
    this.requestIds = new RequestIds(contract.http.requestId, target)
    this.transport = new Transport(target.timeoutMs)
  }

  async send(send: Send): Promise<Reply> {
    try {
      return await this.#sendUntilAnswered(send)
    } catch (error) {
      if (error instanceof CutShort && send.purpose !== 'cleanup') this.cuts.push(error)
      throw error
    }
  }

  /** What was sent to get this reply. */
  sendOf(reply: Reply): Send | undefined {
    return this.#sends.get(reply)
  }

  /** A GET without a key. The target's headers go only to the target, whose limits may count it. */
  get(url: string): Promise<Reply> {
    const accept = 'application/json, */*'
    const headers = { accept, 'mcp-protocol-version': undefined }
    if (sharesOrigin(url, this.target.urls)) return this.send({ method: 'GET', url, headers, isForPage: true })
    return this.transport.send({ method: 'GET', url, headers: { accept } }, this.#timeoutFor({}))
  }

  demandOf({ key, body, method }: Send): Demand {
    const calls = listOf(body).filter(({ method }) => method === 'tools/call')
    const tools = calls.map(({ params }) => String(params?.name))
    const anonymous = key?.token || method ? undefined : anonymousKeyOf(this.contract)
    // The 401 for a closed tool uses nothing of an anonymous caller's budget.
    const payer =
      anonymous && tools.some((tool) => isClosedToAnonymous(this.contract, tool)) ? undefined : (anonymous ?? key)
    return { key: payer, messages: Math.max(1, listOf(body).length), tools }
  }

  requestFor(send: Send, session: Session): HttpRequest {
    const { key, body, method = 'POST', url = this.target.url, revision = this.revision, chunked } = send
    const single = Array.isArray(body) ? undefined : body
    const mirrored = revision === rpc.MODERN ? single : undefined
    const headers = {
      accept: 'application/json, text/event-stream',
      'content-type': method === 'POST' ? 'application/json' : undefined,
      ...credentialOf(this.target, key),
      'mcp-protocol-version': rpc.isRecent(revision) && single?.method !== 'initialize' ? revision : undefined,
      'mcp-session-id': session.id,
      'mcp-method': mirrored?.method,
      'mcp-name': mirrored?.params?.name,
      ...this.target.headers,
      ...send.headers,
    }
    const present = Object.entries(headers).filter((entry): entry is [string, string] => typeof entry[1] === 'string')
    const json = send.text ?? JSON.stringify(single ? rpc.inRevision(single, revision) : body)
    const text = listOf(send.numerals).reduce((whole, digits) => whole.replaceAll(`"${digits}"`, digits), json)
    return { method, url, headers: Object.fromEntries(present), body: text, chunked }
  }

  async #sendUntilAnswered(send: Send): Promise<Reply> {
    for (let attempt = 1; ; attempt++) {
      const session = send.session ?? (await this.sessions.shared(send))
      const reply = await this.#exchange(send, session)
      session.usedAt = performance.now()
      const sessionEnded = session.id !== undefined && !send.method && saysSessionEnded(reply)
      const reopens = sessionEnded && !send.session && attempt === 1
      if (reopens) this.sessions.unshare(send)
      if (send.purpose === 'burst') {
        // Opening another would spend the budget that is being counted.
        if (sessionEnded) throw new Skip('The server ended a session while the kit waited.', 'circumstance', reply)
        if (send.aimsAt || !isCapRefusal(this.contract, reply)) return reply
        throw new Skip('A limit on running calls or on credits is in the way.', 'circumstance', reply)
      }
      if (!reopens && !(await this.#waitedOut(reply, send, attempt))) return reply
    }
  }

  #timeoutFor({ timeoutMs = this.target.timeoutMs }: Send): number {
    return Math.min(timeoutMs, Math.max(0, this.progress.timeLeft) + LAST_ANSWER)
  }

  async #exchange(send: Send, session: Session): Promise<Reply> {
    const { purpose = 'check' } = send
    const demand = this.demandOf(send)
    if (purpose !== 'cleanup') {
      this.progress.signal.throwIfAborted()
      if (this.progress.timeLeft < 0) throw new OutOfTime()
    }
    const settle = purpose === 'burst' ? this.pacer.record(demand) : await this.pacer.take(demand, purpose)
    const leave = await this.seats.take(demand, send.aimsAt)
    const timeoutMs = this.#timeoutFor(send)
    let reply: Reply | undefined
    try {
      reply = await this.transport.send(this.requestFor(send, session), timeoutMs)
      this.#sends.set(reply, send)
      this.sessions.observe(send, reply)
      if (!send.isForPage) this.requestIds.observe(reply)
      if (!send.method) this.clock.observe(reply)
      for (const listener of this.listeners) listener(send, reply)
      if (isNoteworthy(send, reply)) this.refusals.push(reply)
      return reply
    } catch (error) {
      const wasHurried = timeoutMs < (send.timeoutMs ?? this.target.timeoutMs)
      throw wasHurried && isTimeout(error) ? new OutOfTime() : error
    } finally {
      leave({ isAnswered: reply !== undefined })
      const accepted = reply !== undefined && reply.status < 300
      settle({ accepted, served: reply !== undefined && (reply.status === 202 || rpc.succeeded(reply)) })
    }
  }

  /** Other traffic, or a limit tighter than declared, can refuse a request that the pacer let through. */
  async #waitedOut(reply: Reply, send: Send, attempt: number): Promise<boolean> {
    const demand = this.demandOf(send)
    const http = reply.status !== 200
    const limits = this.pacer.chargesOf(demand).map(([{ limit }]) => limit)
    const suspects = limits.filter(({ refusal }) => reply.status !== 503 && (http || refusal !== 'http'))
    const way = `${send.key?.token} ${demand.tools.length > 0}`
    if (rpc.succeeded(reply)) this.#shutOut.delete(way)
    // In a batch, the other messages have run, and must not run again.
    if (!http && Array.isArray(send.body)) return false
    if (send.awaitsOutage && reply.status === 503) return false
    if (codeIn(reply) === 'not_in_plan' && !send.key?.plan && this.contract.plans) {
      throw new Skip('Needs plan in the target, and keys on a plan that has access.', 'key', reply)
    }
    if (reachedUpstream(this.contract, reply)) return this.#waitedForUpstream(reply, attempt)
    if (isCapRefusal(this.contract, reply)) return this.#waitedForCap(reply, attempt)
    if (!soundsThrottled(reply, this.contract, suspects.length > 0)) return false

    // Blind waiting that has not helped once is not tried for each check that follows.
    const isBlind = rpc.retryAfterOf(reply) === undefined && suspects.length === 0
    if (isBlind && attempt === 1 && this.#shutOut.has(way)) throw cutShortBy(reply)
    if (isBlind && attempt >= ATTEMPTS) this.#shutOut.add(way)
    const pause = pauseAfter(reply, suspects, attempt) + 100
    // A known limit refuses when an earlier run has used it, and this one would have had the time.
    if (suspects.length > 0 && send.purpose !== 'cleanup') this.progress.deadline += pause
    if (pause > this.progress.timeLeft) throw cutShortBy(reply)
    await this.progress.wait(pause, 'a limit that refused the kit')
    return true
  }

  async #waitedForCap(reply: Reply, attempt: number): Promise<boolean> {
    const pause = pauseAfterCap(this.contract, reply, attempt)
    if (pause !== undefined) await this.progress.wait(pause + 100, 'a limit that refused the kit')
    return pause !== undefined
  }

  /** A short limit of the upstream's is waited out. Any other answer of its own stands, whatever its words. */
  async #waitedForUpstream(reply: Reply, attempt: number): Promise<boolean> {
    const pause = Number(detailIn(reply, undefined, 'retryAfter')) * 1000
    const isShort = pause <= Math.min(LONGEST_UPSTREAM_WAIT, this.progress.timeLeft)
    if (codeIn(reply) !== 'upstream_limited' || !isShort || attempt > 1) return false
    await this.progress.wait(pause, 'a limit of the upstream')
    return true
  }
}
