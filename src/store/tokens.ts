import { hash, randomBytes } from 'node:crypto'

const TOKEN_BYTES = 24
/** Of keys and OAuth tokens alike. */
export const TOKEN_PREFIX = 'lintel_'

/** From hex that nobody can guess. The prefix lets secret scanners recognise a leaked key. */
export function newToken(hex = randomBytes(TOKEN_BYTES).toString('hex')): string {
  return TOKEN_PREFIX + hex.slice(0, 2 * TOKEN_BYTES)
}

/** Also one that was pasted with quotes, or after other text. */
export function isLintelToken(token: string): boolean {
  return /^lintel_|lintel_[\w-]{43}/i.test(token)
}

/** In hex. Tokens are random and long, so a fast hash is as safe as a slow one. */
export function hashToken(token: string): string {
  return hash('sha256', token)
}

/** The same hash, as a `bytea` parameter. */
export function tokenDigest(token: string): Buffer {
  return hash('sha256', token, 'buffer')
}
