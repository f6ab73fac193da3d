import type { Site } from '../site.js'
import { scopesToRequest } from './outside-scopes.js'

export const OAUTH_PATHS = {
  authorization: '/oauth/authorize',
  token: '/oauth/token',
  registration: '/oauth/register',
  revocation: '/oauth/revoke',
} as const

export const CLIENT_AUTH_METHODS = ['none', 'client_secret_basic', 'client_secret_post', 'private_key_jwt'] as const
export const CLIENT_SIGNING_ALGORITHMS = ['RS256', 'PS256', 'ES256', 'Ed25519', 'EdDSA'] as const
export const GRANT_TYPES = ['authorization_code', 'refresh_token']

export const KEY_SET_PATH = '/oauth/jwks'

type Described = Pick<Site, 'definition' | 'settings' | 'publicUrl'>

/** Left out when empty, or a client would send an empty `scope`. */
function scopesSupported({ definition, settings }: Described): string[] | undefined {
  const scopes = scopesToRequest(settings, Object.keys(definition.scopes))
  return scopes.length > 0 ? scopes : undefined
}

/**
 * RFC 9728, for a client that `called` the public URL by one of its names: it refuses a `resource` under any other name. Every scope is offered,
 * since a 1.x client that holds a refresh token cannot ask for more later.
 */
export function resourceMetadata(site: Described, called: string): object {
  const { definition, publicUrl, settings } = site
  return {
    resource: `${called}/mcp`,
    resource_name: definition.name,
    resource_documentation: `${publicUrl}/docs`,
    authorization_servers: [settings.oauthIssuer ?? publicUrl],
    scopes_supported: scopesSupported(site),
    bearer_methods_supported: ['header'],
  }
}

/** RFC 8414. Not oidc-provider's own document, which needs it loaded and offers OpenID Connect, as we do not. */
export function serverMetadata(site: Described): object {
  const { publicUrl, settings } = site
  const endpoints = Object.entries(OAUTH_PATHS).map(([name, path]) => [`${name}_endpoint`, publicUrl + path])
  return {
    issuer: publicUrl,
    ...Object.fromEntries(endpoints),
    service_documentation: `${publicUrl}/docs`,
    scopes_supported: scopesSupported(site),
    response_types_supported: ['code'],
    response_modes_supported: ['query'],
    grant_types_supported: GRANT_TYPES,
    code_challenge_methods_supported: ['S256'],
    token_endpoint_auth_methods_supported: CLIENT_AUTH_METHODS,
    token_endpoint_auth_signing_alg_values_supported: CLIENT_SIGNING_ALGORITHMS,
    revocation_endpoint_auth_methods_supported: CLIENT_AUTH_METHODS,
    revocation_endpoint_auth_signing_alg_values_supported: CLIENT_SIGNING_ALGORITHMS,
    authorization_response_iss_parameter_supported: true,
    client_id_metadata_document_supported: settings.oauthClientDocuments,
  }
}

/**
 * The one document that clients look for under the issuer's own path has OpenID Connect's name (RFC 8414 section 5). The
 * official SDKs refuse it without these three fields, which say here that nothing is signed and no ID token is issued.
 */
export function serverMetadataAsOpenId(site: Described): object {
  return {
    ...serverMetadata(site),
    jwks_uri: site.publicUrl + KEY_SET_PATH,
    subject_types_supported: [],
    id_token_signing_alg_values_supported: [],
  }
}
