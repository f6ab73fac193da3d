import type { OutsideIssuer } from '../../runtime/auth/authenticator.js'
import { Refusal } from '../../runtime/refusal.js'
import { TOKEN_PREFIX } from '../../store/tokens.js'
import { once } from '../once.js'
import type { Site } from '../site.js'
import { assertDefaultScopes, scopesToRequest } from './outside-scopes.js'

/** The `iss` of a JWT, which nobody has verified. */
function issuerIn(token: string): unknown {
  try {
    return JSON.parse(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString()).iss
  } catch {
    return undefined
  }
}

/** Undefined unless the deployment names one. Its tokens are verified and stored, to be found like any other. */
export function outsideIssuerOf(site: Site): OutsideIssuer | undefined {
  if (!site.definition.http.oauth || !site.settings.oauthIssuer) return undefined
  assertDefaultScopes(site)
  const keySet = once(async () => (await import('./key-set.js')).loadKeySet(site.settings))
  return {
    isNamedBy: (token) => issuerIn(token) === site.settings.oauthIssuer,
    scopesToRequest: (scopes) => scopesToRequest(site.settings, scopes),
    authenticator: (stored) => async (credential) => {
      if (credential.token.startsWith(TOKEN_PREFIX)) return stored(credential)
      const denial = await (await import('./outside-tokens.js')).storeIfValid({ ...site, keySet }, credential.token)
      const found = await stored(credential)
      // The look-up knows nothing of a token that was too old to be stored.
      return denial?.caller && found instanceof Refusal
        ? new Refusal(found.code, { ...found.details, ...denial })
        : found
    },
  }
}
