import { decodeJwt, type JWTPayload, jwtVerify } from 'jose'
import type { Runtime } from '../../runtime/runtime.js'
import { isUnavailable } from '../../store/errors.js'
import { tokenDigest } from '../../store/tokens.js'
import { personOf, textClaim } from '../claims.js'
import { connectApp } from './grants.js'
import { keySetOf } from './key-set.js'
import { resourceOf } from './metadata.js'

/** RFC 9068's name first, then those of common issuers. */
const CLIENT_CLAIMS = ['client_id', 'azp', 'cid', 'appid']
/** For an issuer whose clock is ahead. Expiry has no such grace: the stored token is held to the database's clock. */
const CLOCK_TOLERANCE_SECONDS = 30
/** The end of the year 9999, well within what Postgres can store. */
const LAST_SECOND = 253_402_300_799

async function verifiedClaims(runtime: Runtime, token: string): Promise<JWTPayload | undefined> {
  const { oauthIssuer: issuer, oauthAudience } = runtime.settings
  try {
    // Before any key is fetched, so that a stranger's token is a 401 even while the issuer is down.
    if (decodeJwt(token).iss !== issuer) throw new Error('unexpected "iss" claim value')
    const { payload } = await jwtVerify(token, await keySetOf(runtime), {
      issuer: issuer as string,
      audience: oauthAudience ?? resourceOf(runtime),
      requiredClaims: ['exp'],
      clockTolerance: CLOCK_TOLERANCE_SECONDS,
    })
    return payload
  } catch (error) {
    if (isUnavailable(error)) throw error
    runtime.log.info({ reason: (error as Error).message }, 'token refused')
    return undefined
  }
}

/** Stores an outside issuer's token under its app's grant, where the look-up that follows finds it like a key. */
export async function storeIfValid(runtime: Runtime, token: string): Promise<void> {
  const { database, definition } = runtime
  const { sql, guard } = database
  const hash = tokenDigest(token)
  // Verified before, by any instance. Whether it still works is for the look-up to say.
  if ((await guard(sql`select from lintel.tokens where hash = ${hash}`)).length > 0) return

  const claims = await verifiedClaims(runtime, token)
  const person = claims && (await personOf(runtime, claims))
  if (!person || (claims.exp as number) * 1000 <= Date.now()) return
  const given = [claims.scope ?? claims.scp ?? []].flat().flatMap((scopes) => String(scopes).split(' '))
  const scopes = Object.keys(definition.scopes).filter((scope) => given.includes(scope))
  const clientId = CLIENT_CLAIMS.map((name) => textClaim(claims, name)).find(Boolean) ?? 'Unnamed app'
  // A token that does not say when it was issued may be from before any disconnection.
  const issuedAt = Math.min(claims.iat ?? 0, LAST_SECOND)

  const keyId = await connectApp(database, {
    ...person,
    clientId,
    name: clientId,
    asked: [],
    allowed: scopes,
    issuedAt,
  })
  if (keyId === null) return
  await guard(sql`
    insert into lintel.tokens (hash, key_id, scopes, expires_at)
    values (${hash}, ${keyId}, ${scopes}::text[], to_timestamp(${Math.min(claims.exp as number, LAST_SECOND)}::float8))
    on conflict do nothing`)
}
