import type { OutsideIssuer } from '../../runtime/auth/authenticator.js'
import { once } from '../once.js'
import type { Site } from '../site.js'
import { assertDefaultScopes, scopesToRequest } from './outside-scopes.js'

const KEY_SHAPE = /^lintel_/

/** Undefined unless the deployment names one. Its tokens are verified and stored, to be found like any other. */
export function outsideIssuerOf(site: Site): OutsideIssuer | undefined {
  if (!site.definition.http.oauth || !site.settings.oauthIssuer) return undefined
  assertDefaultScopes(site)
  const keySet = once(async () => (await import('./key-set.js')).loadKeySet(site.settings))
  return {
    scopesToRequest: (scopes) => scopesToRequest(site.settings, scopes),
    authenticator: (stored) => async (credential) => {
      if (!KEY_SHAPE.test(credential.token))
        await (await import('./outside-tokens.js')).storeIfValid({ ...site, keySet }, credential.token)
      return stored(credential)
    },
  }
}
