import { findAccountId } from '../operations/account-lookup.js'
import { isPlainText } from '../operations/input.js'
import type { Runtime } from '../runtime/runtime.js'
import type { Settings } from '../runtime/settings.js'
import type { Person } from '../store/sign-ins.js'

export type Claims = Record<string, unknown>

/** The claim that names the account, then the one that names the user, if any does. */
export function claimNames({ accountClaim, userClaim }: Settings): [string, string?] {
  if (userClaim !== null) return [accountClaim, userClaim]
  return accountClaim === 'sub' ? [accountClaim] : [accountClaim, 'sub']
}

export function textClaim(claims: Claims, name: string): string | undefined {
  const value = Number.isSafeInteger(claims[name]) ? String(claims[name]) : claims[name]
  return isPlainText(value) ? value : undefined
}

/** Undefined for a stranger, with the reason in the log. A missing user must never open the whole account. */
export async function personOf({ settings, database, log }: Runtime, claims: Claims): Promise<Person | undefined> {
  const names = claimNames(settings) as string[]
  const missing = names.find((name) => textClaim(claims, name) === undefined)
  if (missing !== undefined) {
    log.warn({ claim: missing }, 'a verified token lacks the claim that names its account or user')
    return undefined
  }
  const [externalId, user = null] = names.map((name) => textClaim(claims, name)) as [string, string?]
  const accountId = await findAccountId(database, { externalId })
  if (accountId) return { accountId, user }
  log.warn({ externalId }, 'no account has the externalId that a verified token names')
  return undefined
}
