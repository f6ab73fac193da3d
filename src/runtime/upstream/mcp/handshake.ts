import type { JsonObject } from '../../../definition/json.js'
import { MODERN_REVISION, NEWEST_LEGACY_REVISION } from '../../../definition/revisions.js'
import { legacyRevision } from '../../protocol/eras.js'
import type { Address } from '../address.js'
import { UpstreamFailure } from '../answer.js'
import type { Transport } from '../transport.js'
import { type Asking, Channel, CLIENT } from './channel.js'
import { METHOD_NOT_FOUND } from './messages.js'
import { Rejection } from './rejection.js'
import { discard, Wire } from './wire.js'

export interface Opened {
  channel: Channel
  /** What the server says of itself. Empty where it was not asked. */
  greeting: JsonObject
}

type Loss = 'none' | 'likely' | 'proved'

/** A legacy server may never answer a method that it does not know. */
const PROBE_MS = 5000
/** These say nothing of the era, and a second request would get the same. */
const NOT_LET_IN = [401, 429]

/** Opens channels to one server, and remembers which era it speaks. */
export class Handshakes {
  private era: 'modern' | 'legacy' | undefined

  constructor(private readonly transport: Transport) {}

  async open(address: Address, timeoutMs: number): Promise<Opened> {
    if (this.era === 'modern') return { channel: this.modernChannel(address), greeting: {} }
    const signal = AbortSignal.timeout(timeoutMs)
    const probe = (): Promise<Opened | undefined> => this.probe(address, Math.min(PROBE_MS, Math.ceil(timeoutMs / 2)))
    const wasLegacy = this.era === 'legacy'
    const opened = (wasLegacy ? undefined : await probe()) ?? (await this.initialize(address, signal))
    if (!(opened instanceof Rejection)) return opened
    // It may have been upgraded since.
    const upgraded = wasLegacy && opened.status < 500 && !NOT_LET_IN.includes(opened.status) && (await probe())
    if (upgraded) return upgraded
    throw opened.failureOf('initialize')
  }

  /**
   * Whether the server no longer knows the channel's session or revision. It is `proved` that this is why the request was
   * turned away, and so did not run, by a 404 for a session, or if a request with no effect gets the very same answer.
   */
  async lossOf(channel: Channel, rejection: Rejection, { address, signal }: Asking): Promise<Loss> {
    if (!rejection.isAtTheDoor) return 'none'
    const { sessionId, isModern } = channel.wire
    if (rejection.status === 404 && sessionId !== undefined) return 'proved'
    const answer = await channel.request(isModern ? 'server/discover' : 'ping', {}, { address, signal })
    if (!(answer instanceof Rejection) || !answer.isAtTheDoor) return 'none'
    if (!isModern && answer.error?.code === METHOD_NOT_FOUND) return 'none'
    if (isModern) this.era = undefined
    return answer.saysTheSameAs(rejection) ? 'proved' : 'likely'
  }

  private modernChannel(address: Address): Channel {
    const wire = new Wire(this.transport, address)
    wire.revision = MODERN_REVISION
    return new Channel(wire)
  }

  /** Undefined for every answer but that of a modern server, since legacy ones turn it down in many ways. */
  private async probe(address: Address, timeoutMs: number): Promise<Opened | undefined> {
    const channel = this.modernChannel(address)
    const greeting = await channel
      .request('server/discover', {}, { signal: AbortSignal.timeout(timeoutMs) })
      .catch(() => {})
    if (greeting instanceof Rejection) {
      if (NOT_LET_IN.includes(greeting.status)) throw greeting.failureOf('server/discover')
      return undefined
    }
    if (!Array.isArray(greeting?.supportedVersions) || !greeting.supportedVersions.includes(MODERN_REVISION)) return
    this.era = 'modern'
    return { channel, greeting }
  }

  private async initialize(address: Address, signal: AbortSignal): Promise<Opened | Rejection> {
    const channel = new Channel(new Wire(this.transport, address))
    try {
      const params = { protocolVersion: NEWEST_LEGACY_REVISION, capabilities: {}, clientInfo: CLIENT }
      const greeting = await channel.request('initialize', params, { signal })
      if (greeting instanceof Rejection) return greeting
      channel.wire.revision = legacyRevision(greeting.protocolVersion)
      if (!channel.wire.revision) {
        throw new UpstreamFailure({ kind: 'misconfigured', reason: 'It speaks no revision of MCP that Lintel does.' })
      }
      const reply = await channel.wire.post({ method: 'notifications/initialized' }, { signal })
      // A server that does not need this notification may not know it either, and the call will tell.
      if (reply.status === 429 || reply.status >= 500) throw (await Rejection.of(reply)).failureOf('initialize')
      void discard(reply)
      this.era = 'legacy'
      return { channel, greeting }
    } catch (error) {
      void channel.end()
      throw error
    }
  }
}
