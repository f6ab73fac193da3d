import { type Client, type ClientMetadata, errors } from 'oidc-provider'
import { GRANT_TYPES } from './metadata.js'

const LONGEST_NAME = 80
/** Anyone may register, and what is kept is stored. */
const MOST_KEPT_BYTES = 4096
/** As deep as `jwks.keys[0].x5c`. */
const DEEPEST = 4
const USED_METADATA = /^(client_id|client_secret|client_name$|redirect_uris$|token_endpoint_auth_|jwks)/

/** Serialisers write an unset field as null, or as an empty string, list or object. */
function withoutBlanks(value: unknown, depth = 0): unknown {
  if (typeof value === 'string') return value.trim() ? value : undefined
  if (typeof value !== 'object' || value === null || depth > DEEPEST) return value ?? undefined
  const entries = Object.entries(value)
    .map(([name, inner]) => [name, withoutBlanks(inner, depth + 1)])
    .filter(([, inner]) => inner !== undefined)
  if (entries.length === 0) return undefined
  return Array.isArray(value) ? entries.map(([, inner]) => inner) : Object.fromEntries(entries)
}

export function usedMetadata(metadata: Record<string, unknown>): Record<string, unknown> {
  const used = Object.entries(metadata).filter(([name]) => USED_METADATA.test(name))
  return { ...(withoutBlanks(Object.fromEntries(used)) as object) }
}

/**
 * Makes real clients' metadata fit. They list scopes that they later outgrow, leave out `application_type` and
 * `refresh_token`, and send empty logos, so only what is used is kept and the rest is decided here.
 */
export function fitClient(metadata: ClientMetadata): void {
  const used = usedMetadata(metadata)
  for (const name of Object.keys(metadata)) delete metadata[name]
  Object.assign(metadata, used)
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
