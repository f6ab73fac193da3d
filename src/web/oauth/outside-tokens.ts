import { decodeJwt } from 'jose'
import { type Denial, UNKNOWN_TOKEN } from '../../store/denials.js'
import { tokenDigest } from '../../store/tokens.js'
import { type Claims, logRefusedToken, personOf, textClaim } from '../claims.js'
import type { Site } from '../site.js'
import { connectApp } from './grants.js'
import { EXPIRED, type Verifier, verifiedClaims } from './outside-claims.js'
import { scopeClaims, scopesOf } from './outside-scopes.js'

type OutsideSite = Verifier & Pick<Site, 'definition' | 'database'>

/** RFC 9068's name first, then those of common issuers. */
const CLIENT_CLAIMS = ['client_id', 'azp', 'cid', 'appid']
/** The end of the year 9999, well within what Postgres can store. */
const LAST_SECOND = 253_402_300_799
const DISCONNECTED = 'its app was disconnected after it was issued'
const UNVERIFIED = 'its account is not verified'

/** Whether an instance has stored the token, and nothing is left to do but to say why it is dead, if it is. */
async function isSettled(site: OutsideSite, token: string): Promise<boolean> {
  const { sql, guard } = site.database
  const [stored] = await guard(sql`
    select
      token.scopes = '{}' and token.consent is null as lacks_scopes,
      token.expires_at <= now() as has_expired,
      account.verified,
      exists (select from lintel.live_tokens live where live.hash = token.hash) as is_live
    from lintel.tokens token
    join lintel.keys key on key.id = token.key_id
    join lintel.accounts account on account.id = key.account_id
    where token.hash = ${tokenDigest(token)}`)
  if (!stored) return false
  // The operator who mends a scope setting tries again with the token that showed the mistake.
  if (stored.is_live) return !stored.lacks_scopes || scopesOf(site, decodeJwt(token)).length === 0
  logRefusedToken(site, stored.has_expired ? EXPIRED : stored.verified ? DISCONNECTED : UNVERIFIED)
  return true
}

function warnOfNoScopes(site: OutsideSite, claims: Claims): void {
  const { definition, settings } = site
  const expected = Object.keys(definition.scopes).map((scope) => (settings.oauthScopePrefix ?? '') + scope)
  if (expected.length === 0) return
  const details = { found: scopeClaims(settings, claims), expected, claims: Object.keys(claims).join(' ') }
  site.sparingLog.warn("a token holds none of the spec's scopes", details)
}

/** Says why, if it does not. */
async function store(site: OutsideSite, token: string): Promise<Denial | undefined> {
  const { database } = site
  const claims = await verifiedClaims(site, token)
  const person = claims && (await personOf(site, claims))
  if (!person) return UNKNOWN_TOKEN
  const scopes = scopesOf(site, claims)
  const clientId = CLIENT_CLAIMS.map((name) => textClaim(claims, name)).find(Boolean) ?? 'Unnamed app'
  // A token that does not say when it was issued may be from before any disconnection.
  const issuedAt = Math.min(claims.iat ?? 0, LAST_SECOND)

  const permission = { ...person, clientId, name: clientId, allowed: scopes, issuedAt }
  const { keyId, isOutdated } = await connectApp(site, permission)
  if (isOutdated) {
    logRefusedToken(site, DISCONNECTED)
    return { reason: 'revoked', caller: { accountId: person.accountId, keyId } }
  }
  const expiresAt = Math.min(claims.exp as number, LAST_SECOND)
  await database.guard(database.sql`
    insert into lintel.tokens (hash, key_id, scopes, expires_at)
    values (${tokenDigest(token)}, ${keyId}, ${scopes}::text[], to_timestamp(${expiresAt}::float8))
    on conflict (hash) do update set scopes = excluded.scopes where tokens.scopes = '{}'`)
  if (scopes.length === 0) warnOfNoScopes(site, claims)
  return undefined
}

/** Stores an outside issuer's token under its app's grant, where the look-up that follows finds it like a key. */
export async function storeIfValid(site: OutsideSite, token: string): Promise<Denial | undefined> {
  if (await isSettled(site, token)) return undefined
  const denial = await store(site, token)
  // Asked again, since a good token of an account that is not verified is dead from the start.
  if (!denial) await isSettled(site, token)
  return denial
}
