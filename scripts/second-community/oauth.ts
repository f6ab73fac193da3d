// The contract's http.oauth asks that a 401 leads to metadata. That is all there is: no app is registered, so nobody can sign in.
import type { Answer } from './refusal.js'

const RESOURCE_PATH = '/.well-known/oauth-protected-resource/mcp'

export function challenge(origin: string): string {
  return `Bearer resource_metadata="${origin}${RESOURCE_PATH}"`
}

export function answerOAuth(route: string, origin: string, scopes: string[]): Answer | undefined {
  switch (route) {
    case `GET ${RESOURCE_PATH}`:
      return {
        status: 200,
        body: { resource: `${origin}/mcp`, authorization_servers: [origin], scopes_supported: scopes },
      }
    case 'GET /.well-known/oauth-authorization-server':
      return {
        status: 200,
        body: {
          issuer: origin,
          authorization_endpoint: `${origin}/authorize`,
          token_endpoint: `${origin}/token`,
          response_types_supported: ['code'],
          code_challenge_methods_supported: ['S256'],
        },
      }
    case 'GET /authorize':
    case 'POST /token':
      return { status: 400, body: { error: 'invalid_client', error_description: 'No app is registered here.' } }
    default:
      return undefined
  }
}
