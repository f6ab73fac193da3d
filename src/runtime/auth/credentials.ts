import { LRUCache } from 'lru-cache'
import type { Definition } from '../../definition/definition.js'
import { impliedInCommon } from '../../definition/scopes.js'
import type { Database } from '../../store/database.js'
import { createIdentifier, type Identity } from '../../store/identify.js'
import { hashToken } from '../../store/tokens.js'
import { Budgets, type ExchangeBudget } from '../admission/budgets.js'
import type { Refusal } from '../refusal.js'
import { planInForce } from '../tools.js'
import { Challenges } from './challenge.js'

export interface Credential {
  token: string
  tokenHash: string
  /** Empty when no limit of the service counts by address. */
  address: string
}

const MOST_REMEMBERED = 20_000

/**
 * Remembers who tokens belong to, so that a busy key costs no look-up of its own. The memory never authorises:
 * admission checks the token and the identity's revision again for every request.
 */
export class Credentials {
  readonly challenges: Challenges
  private readonly exchangeLimit: ExchangeBudget | undefined
  /** Runs before a look-up. An outside issuer's token is verified and stored here, to be found like any other. */
  beforeLookUp: ((token: string) => Promise<void> | undefined) | undefined
  private readonly remembered: LRUCache<string, Identity>
  private readonly identifier: ReturnType<typeof createIdentifier>

  constructor(
    private readonly definition: Definition,
    database: Database,
    publicUrl: string,
  ) {
    const budget = new Budgets(definition.limits).ofExchanges
    this.exchangeLimit = budget
    this.challenges = new Challenges(definition, publicUrl)
    this.identifier = createIdentifier(database, budget ?? null)
    // Forgotten here well before the database forgets, which alone decides what is a key exchange.
    this.remembered = new LRUCache({ max: MOST_REMEMBERED, ttl: budget && Math.ceil(budget.rememberMs / 2) })
  }

  /** A header of another scheme is a credential too, and a dead one. */
  static from(authorization: string, address: string): Credential {
    const token = /^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? ''
    return { token, tokenHash: hashToken(token), address }
  }

  recall(credential: Credential): Identity | undefined {
    return this.remembered.get(this.memoryKey(credential))
  }

  async lookUp(credential: Credential): Promise<Identity | Refusal> {
    this.remembered.delete(this.memoryKey(credential))
    await this.beforeLookUp?.(credential.token)
    const result = await this.identifier.submit(credential.tokenHash, credential)
    if (result.outcome === 'dead') return this.challenges.deadCredential
    if (result.outcome === 'over-budget') {
      const { budget, max } = this.exchangeLimit as ExchangeBudget
      return budget.refusal(max, result)
    }
    const { appScopes, ...found } = result.found
    const identity: Identity = { ...found, isApp: appScopes !== null }
    if (appScopes) identity.scopes.push(...impliedInCommon(this.definition, identity.scopes, appScopes))
    identity.account.plan = planInForce(identity.account.plan, this.definition)
    // Handlers are given these, and the next request relies on them.
    Object.freeze(identity.account)
    Object.freeze(identity.scopes)
    this.remembered.set(this.memoryKey(credential), identity)
    return identity
  }

  private memoryKey({ tokenHash, address }: Credential): string {
    return this.exchangeLimit ? tokenHash + address : tokenHash
  }
}
