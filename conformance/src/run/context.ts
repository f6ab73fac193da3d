import { Client } from '../client/client.js'
import { anonymousKeyOf } from '../config/anonymous.js'
import type { Contract } from '../config/contract.js'
import type { Hooks } from '../config/hooks.js'
import { isBare, type Key, type Role, type Target, takesKeys } from '../config/target.js'
import type { Progress } from '../progress.js'
import type { Secrets } from '../secrets.js'
import type { LoadedTarget } from '../setup/load-target.js'
import type { ListedTool, Tool } from '../tools/tool.js'
import { Skip } from '../verdict.js'
import type { Reply } from '../wire/http.js'
import type { Message } from '../wire/json-rpc.js'
import { setAsideKeysWithoutAccess } from './access.js'
import { Permissions } from './permissions.js'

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

/** What a run knows of its server, and its means of speaking to it. */
export class Context {
  readonly target: Target
  readonly contract: Contract
  readonly progress: Progress
  readonly client: Client
  readonly permissions: Permissions
  listing: ListedTool[] = []
  tools: Tool[] = []
  /** The tools that have given a result. */
  readonly servedTools = new Set<string>()
  /** The results of tools that must mark text as untrusted, for the check that reads them all. */
  readonly untrustedResults: { tool: Tool; reply: Reply; id: Message['id'] }[] = []

  constructor(readonly setting: Setting) {
    this.target = setting.target
    this.contract = setting.contract
    this.progress = setting.progress
    if (!takesKeys(this.target)) Object.assign(this.target.key, anonymousKeyOf(this.contract))
    setAsideKeysWithoutAccess(this.target, this.contract)
    this.client = new Client(this.target, this.contract, this.progress)
    this.permissions = new Permissions(this.target, this.contract)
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
    if (!isBare(this.target)) throw new Skip(`Needs keys.${role} in the target.`, 'key')
    if (role === 'other') throw new Skip('Needs a key of a second account in MCP_OTHER_KEY.', 'key')
    throw new Skip(`Needs a target file with keys.${role}.`, 'key').among('Needs a target file with more keys.')
  }

  /** Of the other account. The user of the owner's name goes first, as a server may go by the name alone. */
  get strangerKey(): Key {
    const first = this.keyFor('other')
    const { key: owner, keys } = this.target
    const namesake = keys.other.find(({ account, user }) => account === first.account && user === owner.user)
    return namesake ?? first
  }
}
