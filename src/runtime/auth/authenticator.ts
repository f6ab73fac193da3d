import type { Identity } from '../../store/identify.js'
import type { Refusal } from '../refusal.js'

export interface Credential {
  token: string
  tokenHash: string
  /** Empty when no limit of the service counts by address. */
  address: string
}

/** Says who is calling. It is asked for a credential that is new to this instance, or whose identity has changed. */
export type Authenticator = (credential: Credential) => Promise<Identity | Refusal>

/** An authorization server that is not Lintel's. */
export interface OutsideIssuer {
  /** Takes its tokens beside those that `stored` finds. */
  authenticator(stored: Authenticator): Authenticator
  /** The names by which it knows these of the spec's scopes. */
  scopesToRequest(scopes: string[]): string[]
}
