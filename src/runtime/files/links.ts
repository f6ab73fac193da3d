import { createHmac, timingSafeEqual } from 'node:crypto'
import type { FileAddress } from '../../store/files.js'
import type { FileLink } from '../service.js'

export interface Permit extends FileAddress {
  method: 'GET' | 'PUT'
  filename: string | null
}

type Payload = [method: Permit['method'], accountId: string, id: string, filename: string | null, expiresAt: number]

/** Signed, expiring URLs. They name the account, so a link made for another account's file id finds nothing. */
export class FileLinks {
  constructor(
    private readonly secret: string,
    private readonly publicUrl: string,
  ) {}

  issue({ method, accountId, id, filename }: Permit, lifetimeMs: number): FileLink {
    const expiresAt = Math.ceil((Date.now() + lifetimeMs) / 1000) * 1000
    const payload: Payload = [method, accountId, id, filename, expiresAt]
    const encoded = Buffer.from(JSON.stringify(payload)).toString('base64url')
    return { url: `${this.publicUrl}/files/${this.signed(encoded)}`, expiresAt: new Date(expiresAt) }
  }

  verify(token: string): Permit | undefined {
    const [encoded = ''] = token.split('.')
    const given = Buffer.from(token)
    const expected = Buffer.from(this.signed(encoded))
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) return undefined
    const [method, accountId, id, filename, expiresAt] = JSON.parse(
      Buffer.from(encoded, 'base64url').toString(),
    ) as Payload
    return expiresAt > Date.now() ? { method, accountId, id, filename } : undefined
  }

  private signed(encoded: string): string {
    return `${encoded}.${createHmac('sha256', this.secret).update(encoded).digest('base64url')}`
  }
}
