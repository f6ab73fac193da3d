import type { OutsideIssuer } from '../../runtime/auth/authenticator.js'
import type { Runtime } from '../../runtime/runtime.js'
import { assertDefaultScopes, scopesToRequest } from './outside-scopes.js'

const KEY_SHAPE = /^lintel_/

/** Undefined unless the deployment names one. Its tokens are verified and stored, to be found like any other. */
export function outsideIssuerOf(
  given: Pick<Runtime, 'definition' | 'settings' | 'publicUrl' | 'database' | 'log'>,
): OutsideIssuer | undefined {
  const site = given as Runtime
  if (!site.definition.http.oauth || !site.settings.oauthIssuer) return undefined
  assertDefaultScopes(site)
  return {
    scopesToRequest: (scopes) => scopesToRequest(site.settings, scopes),
    authenticator: (stored) => async (credential) => {
      if (!KEY_SHAPE.test(credential.token))
        await (await import('./outside-tokens.js')).storeIfValid(site, credential.token)
      return stored(credential)
    },
  }
}
