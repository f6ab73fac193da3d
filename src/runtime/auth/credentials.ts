import { LRUCache } from 'lru-cache'
import type { Identity } from '../../store/identify.js'
import { hashToken } from '../../store/tokens.js'
import type { Source } from '../http/incoming.js'
import { Refusal } from '../refusal.js'
import type { Authenticator, Credential } from './authenticator.js'

const MOST_REMEMBERED = 20_000

/**
 * Undefined for a request without one. An Authorization header of another scheme holds a dead token. The spec's own
 * header, named in lower case, comes first, since a gateway may use Authorization for itself.
 */
export function tokenIn({ headers }: Source, ownHeader: string | undefined): string | undefined {
  const key = ownHeader && headers[ownHeader]
  if (key && typeof key === 'string') return key.replace(/^Bearer +/i, '')
  return headers.authorization ? (/^Bearer +(\S+)$/i.exec(headers.authorization)?.[1] ?? '') : undefined
}

export function credentialOf(token: string, address: string, source: Source): Credential {
  return { token, tokenHash: hashToken(token), address, source }
}

/** Whether the service must be asked about the caller again. */
export function isOverdue({ believedUntil }: Identity): boolean {
  return believedUntil !== undefined && performance.now() >= believedUntil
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
    const identity = this.remembered.get(this.memoryKey(credential))
    return identity && isOverdue(identity) ? undefined : identity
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
