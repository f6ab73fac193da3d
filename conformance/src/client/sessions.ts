import type { Key, Target } from '../config/target.js'
import { listOf } from '../json.js'
import type { Pacer } from '../limits/pacer.js'
import type { Reply } from '../wire/http.js'
import * as rpc from '../wire/messages.js'
import type { Send, Session } from './send.js'

/** What sessions are opened and ended through. */
interface Speaker {
  target: Target
  pacer: Pacer
  revision: string
  send(send: Send): Promise<Reply>
}

const SURELY_ALIVE = 500
const ENDING_TIMEOUT = 5000

/** The specification says 404, and many servers say 400. */
export function saysSessionEnded(reply: Reply): boolean {
  if (reply.status === 404 && !rpc.answerIn(reply)?.id) return true
  return (reply.status === 404 || reply.status === 400) && /session/i.test(reply.text)
}

/** The sessions that a run's checks share, and all others that it has opened. Each may cost the server a process. */
export class Sessions {
  /** How many the server would not let the kit end. */
  refused = 0
  readonly #shared = new Map<string, Promise<Session>>()
  /** By id, with who opened it and where. */
  readonly #open = new Map<string, Send>()

  constructor(private readonly client: Speaker) {}

  get count(): number {
    return this.#open.size
  }

  /** The one that a key's requests share, opened if need be. */
  shared(send: Send): Promise<Session> {
    if (!send.key?.account) return Promise.resolve({})
    const name = this.#nameOf(send)
    const session = this.#shared.get(name) ?? this.open(send)
    this.#shared.set(name, session)
    session.catch(() => this.#shared.delete(name))
    return session
  }

  /** The key's next request opens another. */
  unshare(send: Send): void {
    this.#shared.delete(this.#nameOf(send))
  }

  /** The shared one, made sure of before a burst: a server may end one that has been idle. */
  async live(send: Send): Promise<Session> {
    const { id, usedAt = 0 } = await this.shared(send)
    const isDoubtful = id !== undefined && performance.now() - usedAt > SURELY_ALIVE
    if (isDoubtful) await this.client.send({ ...send, body: rpc.idleRequest(send.revision ?? this.client.revision) })
    return this.shared(send)
  }

  /** Another than the shared one, where the server has sessions. It lasts until the end of its check. */
  async spare(key: Key): Promise<Session | undefined> {
    return (await this.shared({ key })).id ? this.open({ key }) : undefined
  }

  /** Opens a new one. A refused opening is left for the caller, or the next request, to find. */
  async open({ key, url, timeoutMs, revision = this.client.revision }: Send): Promise<Session> {
    const send = (own: Send): Promise<Reply> => this.client.send({ key, url, timeoutMs, revision, session: {}, ...own })
    if (revision === rpc.MODERN) return { opening: await send({ body: rpc.request('server/discover') }) }
    const opening = await send({ body: rpc.initialize(revision) })
    if (!rpc.succeeded(opening)) return { opening }
    const id = sessionIdIn(opening)
    const body = { jsonrpc: '2.0', method: 'notifications/initialized' }
    const initialized = await send({ revision: agreedIn(opening) ?? revision, session: { id }, body })
    return { id, opening, initialized, usedAt: performance.now() }
  }

  /** Sees every exchange, so that a session counts however a check came to open or end it. */
  observe({ key, url, revision }: Send, reply: Reply): void {
    const [sent, given] = [reply.request.headers['mcp-session-id'], sessionIdIn(reply)]
    if (given && !sent && reply.status < 300) this.#open.set(given, { key, url, revision: agreedIn(reply) ?? revision })
    if (sent && reply.request.method === 'DELETE' && reply.status < 300) this.#open.delete(sent)
    this.client.pacer.owed = this.#open.size
  }

  async endSpare(): Promise<void> {
    const shared = await Promise.all([...this.#shared.values()].map((session) => session.catch((): Session => ({}))))
    await this.#end([...this.#open.keys()].filter((id) => !shared.some((session) => session.id === id)))
  }

  async endAll(): Promise<void> {
    this.#shared.clear()
    await this.#end([...this.#open.keys()])
  }

  /** Stops at the first that gets no answer or must wait too long. The rest stay on the list. */
  async #end(ids: string[]): Promise<void> {
    for (const id of ids) {
      const ending = { method: 'DELETE', session: { id }, purpose: 'cleanup', timeoutMs: ENDING_TIMEOUT } as const
      const reply = await this.client.send({ ...this.#open.get(id), ...ending }).catch(() => undefined)
      if (!reply) return
      if (reply.status >= 300 && !saysSessionEnded(reply)) this.refused++
      this.#open.delete(id)
    }
  }

  #nameOf({ key, url, revision = this.client.revision }: Send): string {
    return `${key?.token} ${url ?? this.client.target.url} ${revision}`
  }
}

function sessionIdIn(reply: Reply): string | undefined {
  return listOf(reply.headers['mcp-session-id'])[0]
}

/** The revision that an answer to `initialize` names, if the kit speaks it. */
export function agreedIn(opening: Reply): string | undefined {
  return [rpc.OLDEST, ...rpc.LEGACY].find((known) => known === rpc.resultIn(opening)?.protocolVersion)
}
