import { decodeJwt, errors, type JWTPayload, type JWTVerifyGetKey, type JWTVerifyResult, jwtVerify } from 'jose'
import { isUnavailable } from '../../store/errors.js'
import { logRefusedToken } from '../claims.js'
import type { Site } from '../site.js'
import { commaSeparated } from './outside-scopes.js'
import { spellingsOf } from './resource.js'

/** For an issuer whose clock is ahead. Expiry has no such grace: the stored token is held to the database's clock. */
const CLOCK_TOLERANCE_SECONDS = 30
export const EXPIRED = 'it has expired'
const ID_TOKEN_CLAIMS = ['nonce', 'at_hash', 'c_hash']

/** By jose's codes. */
const REASONS: Record<string, string> = {
  [errors.JWTExpired.code]: EXPIRED,
  [errors.JWSSignatureVerificationFailed.code]: 'its signature is wrong',
  [errors.JWKSNoMatchingKey.code]: 'the issuer has no such key',
  [errors.JOSENotSupported.code]: 'its algorithm is not accepted',
  [errors.JWTClaimValidationFailed.code]: 'one of its times is missing or wrong',
}

export interface Verifier extends Pick<Site, 'settings' | 'publicUrl' | 'sparingLog'> {
  keySet(): Promise<JWTVerifyGetKey>
}

class Unfit extends Error {
  constructor(
    reason: string,
    readonly details?: Record<string, unknown>,
  ) {
    super(reason)
  }
}

function assertMeantForUs({ settings, publicUrl }: Verifier, claims: JWTPayload): void {
  const { oauthAudience } = settings
  const expected = oauthAudience ? commaSeparated(oauthAudience) : spellingsOf(publicUrl).map((own) => `${own}/mcp`)
  // Cognito's access tokens often have no audience, and are told apart by their app client.
  const found = claims.aud ?? (oauthAudience ? claims.client_id : undefined)
  if (![found].flat().some((audience) => expected.includes(audience as string))) {
    throw new Unfit('it is for another audience', { aud: claims.aud, client_id: claims.client_id, expected })
  }
}

/** An ID token's audience is a client's id, which the setting may well be. */
function isIdToken({ payload: claims, protectedHeader }: JWTVerifyResult): boolean {
  // As Cognito and Keycloak mark their tokens, and then RFC 9068.
  if (claims.token_use === 'id' || claims.typ === 'ID') return true
  if (claims.token_use === 'access' || claims.typ === 'Bearer') return false
  if (/^(application\/)?at\+jwt$/i.test(protectedHeader.typ ?? '')) return false
  // Some issuers copy `nonce` into access tokens, but those have scopes. Roles say nothing: Entra's ID tokens have them.
  return claims.scope == null && claims.scp == null && ID_TOKEN_CLAIMS.some((name) => claims[name] != null)
}

async function verify(verifier: Verifier, token: string): Promise<JWTPayload> {
  const issuer = verifier.settings.oauthIssuer as string
  // Before any key is fetched, so that a stranger's token is a 401 even while the issuer is down.
  const { iss } = decodeJwt(token)
  if (iss !== issuer) throw new Unfit('it is from another issuer', { iss, expected: issuer })
  const options = { issuer, requiredClaims: ['exp'], clockTolerance: CLOCK_TOLERANCE_SECONDS }
  const verified = await jwtVerify(token, await verifier.keySet(), options)
  const { payload } = verified
  if ((payload.exp as number) * 1000 <= Date.now()) throw new Unfit(EXPIRED)
  assertMeantForUs(verifier, payload)
  if (isIdToken(verified)) throw new Unfit('it is an ID token, not an access token')
  return payload
}

/** The claims of the outside issuer's token. Undefined if it is no good, with the reason in the log. */
export async function verifiedClaims(verifier: Verifier, token: string): Promise<JWTPayload | undefined> {
  try {
    return await verify(verifier, token)
  } catch (error) {
    if (isUnavailable(error)) throw error
    const { code, message } = error as errors.JOSEError
    if (error instanceof Unfit) logRefusedToken(verifier, message, error.details)
    else if (error instanceof errors.JWTInvalid) logRefusedToken(verifier, 'it is not a signed JWT')
    else logRefusedToken(verifier, REASONS[code] ?? 'it cannot be verified', { detail: message })
    return undefined
  }
}
