import { hash, randomBytes } from 'node:crypto'

/** The prefix lets secret scanners recognise a leaked key. */
export function newToken(): string {
  return `lintel_${randomBytes(24).toString('hex')}`
}

/** In hex. Tokens are random and long, so a fast hash is as safe as a slow one. */
export function hashToken(token: string): string {
  return hash('sha256', token)
}

/** The same hash, as a `bytea` parameter. */
export function tokenDigest(token: string): Buffer {
  return hash('sha256', token, 'buffer')
}
