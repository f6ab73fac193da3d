import type { Send } from '../client/send.js'
import { agreedIn } from '../client/sessions.js'
import type { Key } from '../config/target.js'
import { Skip } from '../verdict.js'
import type { Reply } from '../wire/http.js'
import type { Message } from '../wire/json-rpc.js'
import { idleRequest, LEGACY, MODERN, request, resultIn } from '../wire/messages.js'
import { Caller } from './callers/caller.js'
import type { PlayScenario } from './callers/sources.js'
import { Context } from './context.js'
import { Play } from './scenarios/play.js'
import { hasPersonalResources, isSameUser } from './visibility.js'

/** Everything that the checks of one run share. */
export class Run extends Context {
  /** What the reader of the report should know, beside the results. */
  readonly notes: string[] = []
  offersTools = true
  pageCount = 0
  /** Whether the user asked for a check, so that work which only it needs can be left out. */
  wants: (id: string) => boolean = () => true
  /** The check during which each refusal came. */
  readonly occasions = new WeakMap<Reply, string>()
  readonly #callers = new Map<Key, Caller>()
  #revisions?: Promise<string[]>

  /** The revisions that the contract declares, or else that the server agrees to. */
  revisions(): Promise<string[]> {
    this.#revisions ??= this.#findRevisions()
    return this.#revisions
  }

  /** Sends the cheapest request with the first primary key, unless told otherwise. */
  send(send: Send = {}): Promise<Reply> {
    const body = send.text === undefined && !send.method ? this.idleRequest(send.revision) : undefined
    return this.client.send({ key: this.target.key, body, ...send })
  }

  idleRequest(revision = this.client.revision, id?: number): Message {
    return revision === MODERN && !this.offersTools ? request('server/discover', {}, id) : idleRequest(revision, id)
  }

  get owner(): Caller {
    return this.callerFor(this.target.key)
  }

  get stranger(): Caller {
    return this.callerFor(this.strangerKey)
  }

  /** Skips unless the stranger has the owner's name. */
  assertNamesake(): void {
    const { user } = this.target.key
    if (user !== undefined && this.stranger.key.user === user) return
    const name = user === undefined ? 'the same user as the first of keys.primary' : `user: ${user}`
    throw new Skip(`Needs a key in keys.other with ${name}, to try one name in two accounts.`, 'key')
  }

  /** Another user of the owner's account. */
  get colleague(): Caller {
    this.assertTakesKeys()
    const { key: owner, keys } = this.target
    const key = keys.primary.find(({ account, user }) => account === owner.account && user && user !== owner.user)
    if (key && owner.user) return this.callerFor(key)
    throw new Skip('Needs keys of two users in keys.primary, each written as { token, user }.', 'key')
  }

  /** Whose resources a scoped key is tried on: its own user's, or else the owner's. */
  holderOf(scoped: Key): Caller {
    return this.callerFor(this.target.keys.primary.find((key) => isSameUser(key, scoped)) ?? this.target.key)
  }

  /** Calls as this key's user, spreading over the keys that are as good. */
  callerFor(key: Key): Caller {
    const { primary, other } = this.target.keys
    const group = [primary, other].find((keys) => keys.includes(key)) ?? [key]
    const alike = group.filter(({ account, user }) => account === key.account && user === key.user)
    const keys = hasPersonalResources(this.contract) ? alike.filter((twin) => isSameUser(twin, key)) : alike
    const first = keys[0] as Key
    const play: PlayScenario = (name) => new Play(this, name).as(this.callerFor(first))
    if (!this.#callers.has(first)) this.#callers.set(first, new Caller(this, keys, play))
    return this.#callers.get(first) as Caller
  }

  /** Removes what the run made, and says what is left. */
  async cleanUp({ keepInUse = false } = {}): Promise<string[]> {
    const left: string[] = []
    for (const caller of this.#callers.values()) left.push(...(await caller.resources.removeAll(keepInUse)))
    return left
  }

  async #findRevisions(): Promise<string[]> {
    const { protocols } = this.contract
    const declared = [...LEGACY, MODERN].filter((revision) => protocols?.includes(revision))
    if (protocols) return declared.length > 0 ? declared : [this.client.revision]
    // At once, as some servers take a second over each opening.
    const offered = await Promise.all([...LEGACY, MODERN].map((revision) => this.#ifOffered(revision)))
    const recent = offered.filter((revision) => revision !== undefined)
    return recent.length > 0 ? recent : [this.client.revision]
  }

  async #ifOffered(revision: string): Promise<string | undefined> {
    const send = { key: this.target.key, revision }
    const opening = (await this.client.sessions.shared(send)).opening as Reply
    const supported = revision === MODERN ? resultIn(opening)?.supportedVersions : [agreedIn(opening)]
    if (Array.isArray(supported) && supported.includes(revision)) return revision
    this.client.sessions.unshare(send)
    return undefined
  }
}
