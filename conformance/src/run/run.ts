import type { Contract } from '../config/contract.js'
import { SetupError } from '../config/document.js'
import type { Hooks } from '../config/hooks.js'
import type { Key, Role, Target } from '../config/target.js'
import type { Secrets } from '../secrets.js'
import { Client, type Send } from '../wire/client.js'
import { NoReply, type Reply } from '../wire/http.js'
import { idleRequest, initialize, LEGACY, MODERN, resultIn, succeeded, wordsOf } from '../wire/messages.js'
import { Caller } from './caller.js'
import { buildCatalog, type ListedTool, listTools, type Tool } from './catalog.js'
import { Permissions } from './permissions.js'
import type { Progress } from './progress.js'
import { demand, Skip } from './verdict.js'
import { hasPersonalResources, isSameUser } from './visibility.js'

export interface Setting {
  target: Target
  contract: Contract
  hooks: Hooks
  secrets: Secrets
  progress: Progress
  seed: number
}

const FIRST_ANSWER_TIMEOUT = 10_000

/** Everything that the checks of one run share. */
export class Run {
  readonly target: Target
  readonly contract: Contract
  readonly progress: Progress
  readonly client: Client
  readonly permissions: Permissions
  listing: ListedTool[] = []
  tools: Tool[] = []
  /** Whether the user asked for a check, so that work which only it needs can be left out. */
  wants: (id: string) => boolean = () => true
  readonly #callers = new Map<Key, Caller>()
  #revisions?: Promise<string[]>

  constructor(readonly setting: Setting) {
    this.target = setting.target
    this.contract = setting.contract
    this.progress = setting.progress
    this.client = new Client(this.target, this.contract, this.progress)
    this.permissions = new Permissions(this.target.allow)
  }

  /** Agrees on a revision and reads the tool list. */
  async connect(): Promise<void> {
    const { client, target } = this
    const offered = LEGACY.filter((revision) => this.contract.protocols?.includes(revision) ?? true)
    let opening = await this.#firstAnswer(offered.at(-1) ?? MODERN)
    if (!succeeded(opening) && offered.length > 0 && opening.status < 500) {
      const modern = await this.#firstAnswer(MODERN)
      if (succeeded(modern)) opening = modern
    }
    demand(succeeded(opening), 'a JSON-RPC result for initialize or server/discover', opening)
    if (client.revision !== MODERN) {
      const agreed = LEGACY.find((revision) => revision === resultIn(opening)?.protocolVersion)
      demand(agreed, `a protocolVersion that has Streamable HTTP (${LEGACY.join(', ')})`, opening)
      client.revision = agreed
    }
    this.listing = await listTools(client, { key: target.key })
    const unknown = this.contract.undescribed.filter(({ tool }) => !this.listing.some(({ name }) => name === tool))
    if (unknown.length > 0) throw new SetupError(unknown.map(({ complaint }) => complaint).join('\n'))
    this.tools = buildCatalog(this.contract, this.listing)
    for (const { name, kind } of this.tools) client.pacer.kinds.set(name, kind)
  }

  /** The revisions that the contract declares, or else that the server agrees to. */
  revisions(): Promise<string[]> {
    this.#revisions ??= this.#findRevisions()
    return this.#revisions
  }

  /** Sends the cheapest request with the first primary key, unless told otherwise. */
  send(send: Send = {}): Promise<Reply> {
    const body =
      send.text === undefined && !send.method ? idleRequest(send.revision ?? this.client.revision) : undefined
    return this.client.send({ key: this.target.key, body, ...send })
  }

  tool(name: string): Tool {
    const tool = this.tools.find((known) => known.name === name)
    if (!tool) throw new Skip(`The contract names the tool ${name}, which the server does not list.`, 'contract')
    return tool
  }

  keyFor(role: Role): Key {
    const [key] = this.target.keys[role]
    if (!key) throw new Skip(`Needs keys.${role} in the target.`, 'key')
    return key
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

  /** Removes what the run made, and returns how many things are left. */
  async cleanUp({ keepInUse = false } = {}): Promise<number> {
    let left = 0
    for (const caller of this.#callers.values()) left += await caller.resources.removeAll(keepInUse)
    return left
  }

  async #firstAnswer(revision: string): Promise<Reply> {
    const { key, url, timeoutMs } = this.target
    this.client.revision = revision
    try {
      const { opening } = await this.client.session({ key, timeoutMs: Math.min(timeoutMs, FIRST_ANSWER_TIMEOUT) })
      const reply = opening as Reply
      if (reply.status !== 401 && reply.status !== 403) return reply
      throw new SetupError(`${url} refused the primary key with ${reply.status}: ${wordsOf(reply)}`)
    } catch (error) {
      const unreachable = error instanceof NoReply && !/^(TIMEOUT|HPE_|ECONNRESET)/.test(error.code ?? 'TIMEOUT')
      throw unreachable ? new SetupError(`Cannot reach ${url}: ${error.message}.`) : error
    }
  }

  async #findRevisions(): Promise<string[]> {
    const { protocols } = this.contract
    if (protocols) return [...LEGACY, MODERN].filter((revision) => protocols.includes(revision))
    const offered: string[] = []
    for (const revision of LEGACY) {
      const reply = await this.send({ revision, session: {}, body: initialize(revision) })
      if (resultIn(reply)?.protocolVersion === revision) offered.push(revision)
    }
    const { opening } = await this.client.session({ key: this.target.key, revision: MODERN })
    const supported = opening && resultIn(opening)?.supportedVersions
    return Array.isArray(supported) && supported.includes(MODERN) ? [...offered, MODERN] : offered
  }
}
