import { type Client, type ClientMetadata, errors } from 'oidc-provider'
import { GRANT_TYPES } from './metadata.js'

const LONGEST_NAME = 80
/** Anyone may register, and what is kept is stored. */
const MOST_KEPT_BYTES = 4096
const USED_METADATA = /^(client_id|client_secret|client_name$|redirect_uris$|token_endpoint_auth_|jwks)/

/**
 * Makes real clients' metadata fit. They list scopes that they later outgrow, leave out `application_type` and
 * `refresh_token`, and send empty logos, so only what is used is kept and the rest is decided here.
 */
export function fitClient(metadata: ClientMetadata): void {
  for (const name of Object.keys(metadata)) if (!USED_METADATA.test(name)) delete metadata[name]
  if (!metadata.client_name) delete metadata.client_name
  if (Buffer.byteLength(JSON.stringify(metadata)) > MOST_KEPT_BYTES) {
    throw new errors.InvalidClientMetadata(`the name, redirect URIs and keys must fit in ${MOST_KEPT_BYTES} bytes`)
  }
  const uris: unknown[] = Array.isArray(metadata.redirect_uris) ? metadata.redirect_uris : []
  Object.assign(metadata, {
    // A native app may use a scheme of its own, and plain HTTP to any port of this machine only (RFC 8252).
    application_type: uris.every((uri) => /^https:/i.test(String(uri))) ? 'web' : 'native',
    grant_types: GRANT_TYPES,
    response_types: ['code'],
  })
}

/** The host that vouches for a client, if its id is the URL of its metadata. */
export const publisherOf = ({ clientId }: Client): string | undefined => URL.parse(clientId)?.host

/** What the app calls itself, as one short line with nothing invisible in it. */
export function nameOf(client: Client): string {
  const line = (client.clientName ?? '')
    .toWellFormed()
    .replace(/[\p{Cc}\p{Cf}\s]+/gu, ' ')
    .trim()
  return [...line].slice(0, LONGEST_NAME).join('') || (publisherOf(client) ?? 'Unnamed app')
}
