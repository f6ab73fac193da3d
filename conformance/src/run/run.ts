import type { Contract } from '../config/contract.js'
import type { Hooks } from '../config/hooks.js'
import type { LoadedTarget } from '../config/load-target.js'
import { type Key, type Role, type Target, takesKeys } from '../config/target.js'
import type { Secrets } from '../secrets.js'
import { Client, type Send } from '../wire/client.js'
import type { Reply } from '../wire/http.js'
import { idleRequest, LEGACY, type Message, MODERN, request, resultIn } from '../wire/messages.js'
import { agreedIn } from '../wire/sessions.js'
import { Caller } from './caller.js'
import type { ListedTool, Tool } from './catalog.js'
import { Permissions } from './permissions.js'
import type { Progress } from './progress.js'
import { Skip } from './verdict.js'
import { hasPersonalResources, isSameUser } from './visibility.js'

export interface Setting {
  target: Target
  contract: Contract
  hooks: Hooks
  secrets: Secrets
  progress: Progress
  seed: number
  assertFits?: LoadedTarget['assertFits']
  /** A run from a URL that asks for nothing in particular. It does not sit out long windows. */
  isFirstLook?: boolean
}

/** Everything that the checks of one run share. */
export class Run {
  readonly target: Target
  readonly contract: Contract
  readonly progress: Progress
  readonly client: Client
  readonly permissions: Permissions
  /** What the reader of the report should know, beside the results. */
  readonly notes: string[] = []
  listing: ListedTool[] = []
  tools: Tool[] = []
  offersTools = true
  /** Whether the user asked for a check, so that work which only it needs can be left out. */
  wants: (id: string) => boolean = () => true
  /** The check during which each refusal came. */
  readonly occasions = new WeakMap<Reply, string>()
  /** The results of tools that must mark text as untrusted, for the check that reads them all. */
  readonly untrustedResults: { tool: Tool; reply: Reply; id: Message['id'] }[] = []
  readonly #callers = new Map<Key, Caller>()
  #revisions?: Promise<string[]>

  constructor(readonly setting: Setting) {
    this.target = setting.target
    this.contract = setting.contract
    this.progress = setting.progress
    this.client = new Client(this.target, this.contract, this.progress)
    this.permissions = new Permissions(this.target)
  }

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

  assertTakesKeys(): void {
    if (!takesKeys(this.target)) throw new Skip('The server is used without a key.', 'contract')
  }

  tool(name: string): Tool {
    const tool = this.tools.find((known) => known.name === name)
    if (!tool) throw new Skip(`The contract names the tool ${name}, which the server does not list.`, 'contract')
    return tool
  }

  keyFor(role: Role): Key {
    const [key] = this.target.keys[role]
    if (key) return key
    this.assertTakesKeys()
    if (!this.target.isBare) throw new Skip(`Needs keys.${role} in the target.`, 'key')
    if (role === 'other') throw new Skip('Needs a key of a second account in MCP_OTHER_KEY.', 'key')
    throw new Skip(`Needs a target file with keys.${role}.`, 'key').among('Needs a target file with more keys.')
  }

  get owner(): Caller {
    return this.callerFor(this.target.key)
  }

  /** Of the other account. The user of the owner's name goes first, as a server may go by the name alone. */
  get stranger(): Caller {
    const first = this.keyFor('other')
    const { key: owner, keys } = this.target
    const namesake = keys.other.find(({ account, user }) => account === first.account && user === owner.user)
    return this.callerFor(namesake ?? first)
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
    if (!this.#callers.has(first)) this.#callers.set(first, new Caller(this, keys))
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
