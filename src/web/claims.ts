import { findAccountId } from '../operations/account-lookup.js'
import type { Settings } from '../runtime/settings.js'
import { isPlainText } from '../store/plain-text.js'
import type { Person } from '../store/sign-ins.js'
import type { Site } from './site.js'

export type Claims = Record<string, unknown>

/** The claim that names the account, then the one that names the user, if any does. */
export function claimNames({ accountClaim, userClaim }: Settings): [string, string?] {
  if (userClaim !== null) return [accountClaim, userClaim]
  return accountClaim === 'sub' ? [accountClaim] : [accountClaim, 'sub']
}

/** By its full name, or by a path such as `realm_access.roles`. Names on the way may hold dots themselves. */
export function claimAt(claims: unknown, name: string): unknown {
  if (typeof claims !== 'object' || claims === null) return undefined
  if (Object.hasOwn(claims, name)) return (claims as Claims)[name]
  return Object.entries(claims)
    .filter(([outer]) => name.startsWith(`${outer}.`))
    .map(([outer, inner]) => claimAt(inner, name.slice(outer.length + 1)))
    .find((value) => value !== undefined)
}

export function textClaim(claims: Claims, name: string): string | undefined {
  const claim = claimAt(claims, name)
  const value = Number.isSafeInteger(claim) ? String(claim) : claim
  return isPlainText(value) ? value : undefined
}

export function logRefusedToken(
  { sparingLog }: Pick<Site, 'sparingLog'>,
  reason: string,
  details?: Record<string, unknown>,
): void {
  sparingLog.warn('token refused', { reason, ...details })
}

/** Undefined for a stranger, with the reason in the log. A missing user must never open the whole account. */
export async function personOf(
  site: Pick<Site, 'settings' | 'database' | 'sparingLog'>,
  claims: Claims,
): Promise<Person | undefined> {
  const { settings, database } = site
  const names = claimNames(settings) as string[]
  const missing = names.find((name) => textClaim(claims, name) === undefined)
  if (missing !== undefined) {
    logRefusedToken(site, 'it lacks the claim that names its account or user', { claim: missing })
    return undefined
  }
  const [externalId, user = null] = names.map((name) => textClaim(claims, name)) as [string, string?]
  const accountId = await findAccountId(database, { externalId })
  if (accountId) return { accountId, user }
  logRefusedToken(site, 'no account has the externalId that it names', { externalId })
  return undefined
}
