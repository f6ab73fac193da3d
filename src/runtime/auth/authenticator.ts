import type { Identity } from '../../store/identify.js'
import type { Source } from '../http/incoming.js'
import type { Refusal } from '../refusal.js'

export interface Credential {
  token: string
  tokenHash: string
  /** Empty when no limit of the service counts by address. */
  address: string
  source: Source
}

/** Says who is calling. It is asked for a credential that is new to this instance, or whose identity has changed. */
export type Authenticator = (credential: Credential) => Promise<Identity | Refusal>

/** Makes an account, unless one has that `externalId` by now. */
export type OpenAccount = (account: { externalId: string; name: string; plan: string | null }) => Promise<void>

/** An authorization server that is not Lintel's. */
export interface OutsideIssuer {
  /** Takes its tokens beside those that `stored` finds. */
  authenticator(stored: Authenticator): Authenticator
  /** Whether the token says that it is this issuer's, be that true or not. */
  isNamedBy(token: string): boolean
  /** The names by which it knows these of the spec's scopes. */
  scopesToRequest(scopes: string[]): string[]
}
