import { badSetting, type Settings } from '../../runtime/settings.js'
import { type Claims, claimAt } from '../claims.js'
import type { Site } from '../site.js'

/** Entra wants a scope asked for under its API's URI, and then writes it without that in these claims. */
const SHORTENED_CLAIMS = ['scp', 'roles']
/** Also at the end of a path or a URL. */
const SPACED_CLAIM = /(^|\W)(scopes?|scp)$/

export const commaSeparated = (text: string): string[] => text.split(',').map((part) => part.trim())

/** What a client must ask the authorization server for, in order to get these of the spec's scopes. */
export function scopesToRequest({ oauthRequestScopes, oauthScopePrefix }: Settings, scopes: string[]): string[] {
  return oauthRequestScopes.length > 0 ? oauthRequestScopes : scopes.map((scope) => (oauthScopePrefix ?? '') + scope)
}

export function assertDefaultScopes({ definition, settings }: Pick<Site, 'definition' | 'settings'>): void {
  const unknown = settings.oauthDefaultScopes.find((scope) => !Object.hasOwn(definition.scopes, scope))
  if (unknown === undefined) return
  const declared = Object.keys(definition.scopes).join(', ') || 'none'
  throw badSetting('LINTEL_OAUTH_DEFAULT_SCOPES', unknown, `among the spec's scopes (${declared})`)
}

/** The words of each claim that scopes are read from. */
export function scopeClaims({ oauthScopeClaim }: Settings, claims: Claims): Record<string, string[]> {
  const names = commaSeparated(oauthScopeClaim ?? (claims.scope == null && claims.scp != null ? 'scp' : 'scope'))
  return Object.fromEntries(names.map((name) => [name, wordsIn(name, claimAt(claims, name))]))
}

/** A scope has no space, but a role may: one called "no admin" is not the scope `admin`. */
function wordsIn(name: string, claim: unknown): string[] {
  const items = [claim].flat().filter((item) => typeof item === 'string')
  if (SPACED_CLAIM.test(name)) return items.flatMap((item) => item.split(/[\s,]+/))
  return typeof claim === 'string' ? commaSeparated(claim) : items
}

/** The spec's scopes that an outside issuer's token holds, or else the default ones. */
export function scopesOf({ definition, settings }: Pick<Site, 'definition' | 'settings'>, claims: Claims): string[] {
  const prefix = settings.oauthScopePrefix ?? ''
  const given = Object.entries(scopeClaims(settings, claims))
  const isShortened = (claim: string): boolean => prefix.includes('://') && SHORTENED_CLAIMS.includes(claim)
  const held = Object.keys(definition.scopes).filter((scope) =>
    given.some(([claim, words]) => words.includes(prefix + scope) || (isShortened(claim) && words.includes(scope))),
  )
  return held.length > 0 ? held : settings.oauthDefaultScopes
}
