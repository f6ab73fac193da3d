import { LRUCache } from 'lru-cache'
import type { Identity } from '../../store/identify.js'
import { hashToken } from '../../store/tokens.js'
import { Refusal } from '../refusal.js'
import type { Authenticator, Credential } from './authenticator.js'

const MOST_REMEMBERED = 20_000

/** A header of another scheme is a credential too, and a dead one. */
export function credentialIn(authorization: string, address: string): Credential {
  const token = /^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? ''
  return { token, tokenHash: hashToken(token), address }
}

/**
 * Remembers who tokens belong to, so that a busy key costs no look-up of its own. The memory never authorises:
 * admission makes sure for every request that the identity still holds.
 */
export class Credentials {
  private readonly remembered: LRUCache<string, Identity>

  /** `rememberMs` is how long the database knows a token from an address, under a limit of key exchanges. */
  constructor(
    private readonly authenticate: Authenticator,
    private readonly rememberMs: number | undefined,
  ) {
    // Forgotten here well before the database forgets, which alone decides what is a key exchange.
    this.remembered = new LRUCache({ max: MOST_REMEMBERED, ttl: rememberMs && Math.ceil(rememberMs / 2) })
  }

  recall(credential: Credential): Identity | undefined {
    return this.remembered.get(this.memoryKey(credential))
  }

  async lookUp(credential: Credential): Promise<Identity | Refusal> {
    this.remembered.delete(this.memoryKey(credential))
    const identity = await this.authenticate(credential)
    if (identity instanceof Refusal) return identity
    // Handlers are given these, and the next request relies on them.
    Object.freeze(identity.account)
    Object.freeze(identity.scopes)
    this.remembered.set(this.memoryKey(credential), identity)
    return identity
  }

  private memoryKey({ tokenHash, address }: Credential): string {
    return this.rememberMs === undefined ? tokenHash : tokenHash + address
  }
}
