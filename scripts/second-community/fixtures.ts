// Makes the only accounts that this server has. Each set is a community of its own, so that runs cannot meet.
import { createHash, randomBytes, timingSafeEqual } from 'node:crypto'
import { type Community, join, type Member } from './community.js'
import type { Json } from './contract.js'
import type { Address, Budget } from './limits.js'
import type { Answer } from './refusal.js'
import type { Caller } from './tools.js'

const LIFETIME_MS = 2 * 3_600_000
const MAX_SETS = 100
const WRONG_TOKENS_A_MINUTE = 10

export interface Key extends Caller {
  token: string
  budget: Budget
  expiresAt: number
  revoked: boolean
}

interface FixtureSet {
  tag: string
  keys: Key[]
  revocable: Key
  addresses: Map<string, Address>
}

const random = (bytes: number): string => randomBytes(bytes).toString('hex')
const digest = (text: string): Buffer => createHash('sha256').update(text).digest()

function refuse(status: number, message: string): Answer {
  return { status, body: { error: { message } }, headers: status === 429 ? { 'Retry-After': '60' } : {} }
}

export class Fixtures {
  private readonly sets = new Map<string, FixtureSet>()
  private readonly untagged = new Map<string, Address>()
  private readonly scopes: string[]
  private readonly secret: string | undefined
  private wrongTokens: number[] = []

  constructor(scopes: string[], secret: string | undefined) {
    if (secret && secret.length < 32) throw new Error('LINTEL_FIXTURES_TOKEN needs at least 32 characters.')
    this.scopes = scopes
    this.secret = secret
  }

  liveKey(token: string): Key | undefined {
    const key = [...this.sets.values()].flatMap(({ keys }) => keys).find((each) => each.token === token)
    return key && !key.revoked && key.expiresAt > Date.now() && key.member.verified ? key : undefined
  }

  /** Under a set's tag an address counts as another one, so that two runs on one machine share no budget. */
  address(ip: string, tag: unknown): Address {
    const addresses = [...this.sets.values()].find((set) => set.tag === tag)?.addresses ?? this.untagged
    const address = addresses.get(ip) ?? { budget: new Map(), accepted: new Map() }
    addresses.set(ip, address)
    return address
  }

  /** Gives nothing for a request that is not for fixtures, or where none are offered. */
  answer(route: string, token = ''): Answer | undefined {
    const match = /^(?:POST \/fixtures|POST \/fixtures\/([\w-]+)\/revoke|DELETE \/fixtures\/([\w-]+))$/.exec(route)
    if (!match || !this.secret) return undefined
    this.wrongTokens = this.wrongTokens.filter((time) => time > Date.now() - 60_000)
    if (this.wrongTokens.length >= WRONG_TOKENS_A_MINUTE) return refuse(429, 'Too many wrong tokens were sent.')
    if (!timingSafeEqual(digest(token), digest(this.secret))) {
      this.wrongTokens.push(Date.now())
      return refuse(401, 'The fixtures token is missing or wrong.')
    }
    const [, toRevoke, toRemove] = match
    const id = toRevoke ?? toRemove
    if (id === undefined) {
      return this.sets.size < MAX_SETS ? { status: 201, body: this.create() } : refuse(429, 'Too many sets are live.')
    }
    const set = this.sets.get(id)
    if (!set) return refuse(404, 'There is no such set.')
    if (toRevoke) set.revocable.revoked = true
    else this.sets.delete(id)
    return { status: 204 }
  }

  private create(): Json {
    const id = random(16)
    const tag = random(16)
    const expiresAt = Date.now() + LIFETIME_MS
    const community: Community = { members: [], threads: [], proposals: [] }
    const keys: Key[] = []
    const account = (name: string, verified = true): Member => join(community, `${name}-${random(6)}`, verified)
    const issue = (member: Member, change: Partial<Key> = {}): Key => {
      const budget: Budget = new Map()
      const key = {
        token: random(24),
        community,
        member,
        scopes: this.scopes,
        budget,
        expiresAt,
        revoked: false,
        ...change,
      }
      keys.push(key)
      return key
    }
    const ann = account('ann')
    const bob = account('bob')
    const revocable = issue(account('dee'))
    this.sets.set(id, { tag, keys, revocable, addresses: new Map() })
    setTimeout(() => this.sets.delete(id), LIFETIME_MS).unref()
    return {
      id,
      tag,
      expiresAt: new Date(expiresAt).toISOString(),
      allow: { writes: true },
      keys: {
        // A member has no users, so these names are only the labels that the kit asks for.
        primary: ['first', 'first', 'first', 'second'].map((user) => ({ token: issue(ann).token, user })),
        other: ['first', 'first', 'first'].map((user) => ({ token: issue(bob).token, user })),
        scoped: this.scopes.map((lacking) => {
          const scopes = this.scopes.filter((scope) => scope !== lacking)
          return { token: issue(ann, { scopes }).token, user: 'first', scopes }
        }),
        newcomer: issue(account('eve')).token,
        revoked: issue(ann, { revoked: true }).token,
        expired: issue(ann, { expiresAt: 0 }).token,
        unverified: issue(account('cal', false)).token,
      },
      revocable: { token: revocable.token, within: '1s' },
    }
  }
}
