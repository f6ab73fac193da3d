/** Whose request it was, as the log and activity name it. */
export interface CallerIds {
  accountId: string
  keyId: string | undefined
}

/** docs/deployment.md explains each. */
export type DenialReason =
  | 'missing'
  | 'unknown'
  | 'revoked'
  | 'expired'
  | 'suspended'
  | 'token_expired'
  | 'removed'
  | 'scopes_changed'
  | 'rejected'
  | 'rejected_upstream'

/** Why a request got a 401. Only the operator is told. */
export interface Denial {
  reason: DenialReason
  caller?: CallerIds | undefined
}

export const UNKNOWN_TOKEN: Denial = { reason: 'unknown' }
