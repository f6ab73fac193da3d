import type { JsonObject } from '../../../definition/json.js'
import { MODERN_REVISION, type Revision } from '../../../definition/revisions.js'
import type { Address } from '../address.js'
import type { Trip } from '../answer.js'
import { type Incoming, readAll, type Transport } from '../transport.js'

export interface Sending {
  signal: AbortSignal
  /** That of the call, whose headers may name its request. */
  address?: Address
  headers?: Record<string, string>
  /** Set for an acting call, which is never sent again on a guess. */
  isActing?: boolean
  trip?: Trip
}

/** For what nobody waits on: a cancellation, an answer to the server, the end of a session. */
export const ERRAND_MS = 2000

/** The HTTP requests of one conversation with an MCP server, with the headers that say which. */
export class Wire {
  sessionId: string | undefined
  /** Undefined until `initialize` has been answered. */
  revision: Revision | undefined

  constructor(
    private readonly transport: Transport,
    private readonly address: Address,
  ) {}

  get isModern(): boolean {
    return this.revision === MODERN_REVISION
  }

  post(message: JsonObject, sending: Sending): Promise<Incoming> {
    const headers = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' }
    return this.send('POST', headers, sending, JSON.stringify({ jsonrpc: '2.0', ...message }))
  }

  get(sending: Sending): Promise<Incoming> {
    return this.send('GET', { accept: 'text/event-stream' }, sending)
  }

  /** Never throws. */
  tell(message: JsonObject): Promise<void> {
    return this.post(message, { signal: AbortSignal.timeout(ERRAND_MS) }).then(discard, () => {})
  }

  /** Never throws. */
  async endSession(): Promise<void> {
    if (this.sessionId === undefined) return
    await this.send('DELETE', {}, { signal: AbortSignal.timeout(ERRAND_MS) }).then(discard, () => {})
  }

  private send(method: string, ofMethod: Record<string, string>, sending: Sending, body?: string): Promise<Incoming> {
    const { address = this.address, signal, isActing, trip } = sending
    const headers = { ...address.headers, ...ofMethod, ...sending.headers }
    if (this.revision) headers['mcp-protocol-version'] = this.revision
    if (this.sessionId) headers['mcp-session-id'] = this.sessionId
    return this.transport.send({ method, url: address.url, headers, body, signal, trip, isRepeatable: !isActing })
  }
}

/** Reading a reply to its end frees its connection for the next request. */
export async function discard(reply: Incoming): Promise<void> {
  await readAll(reply).catch(() => {})
}
