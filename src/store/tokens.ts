import { hash, randomBytes } from 'node:crypto'

const TOKEN_BYTES = 24

/** From hex that nobody can guess. The prefix lets secret scanners recognise a leaked key. */
export function newToken(hex = randomBytes(TOKEN_BYTES).toString('hex')): string {
  return `lintel_${hex.slice(0, 2 * TOKEN_BYTES)}`
}

/** In hex. Tokens are random and long, so a fast hash is as safe as a slow one. */
export function hashToken(token: string): string {
  return hash('sha256', token)
}

/** The same hash, as a `bytea` parameter. */
export function tokenDigest(token: string): Buffer {
  return hash('sha256', token, 'buffer')
}
