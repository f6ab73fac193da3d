import ipaddr from 'ipaddr.js'
import { LRUCache } from 'lru-cache'
import type { Logger } from '../log.js'
import { nearestUntrusted, type ProxyTrust } from './address.js'
import type { Source } from './incoming.js'

const FORWARDING_HEADERS = ['x-forwarded-for', 'x-forwarded-host', 'x-forwarded-proto', 'x-real-ip', 'forwarded']
const INTERNAL_RANGES = ['loopback', 'private', 'linkLocal', 'uniqueLocal', 'carrierGradeNat']
const MOST_REMEMBERED = 1000
/** This many addresses are named at once, and then one a minute: many can neither flood the log nor silence it. */
const BURST = 10
const PAUSE_MS = 60_000

const HARM = 'so all who call through it count as one address and share its limits'

/**
 * Tells the operator of a proxy that LINTEL_TRUSTED_PROXIES lacks. Anyone can send a forwarding header, so only an
 * address inside the operator's network is ever named, and nothing that a client wrote is logged.
 */
export class UndeclaredProxies {
  private readonly named = new LRUCache<string, true>({ max: MOST_REMEMBERED })
  private hasWarnedOfPublic = false
  /** When the whole burst is available again. */
  private restedAt = 0

  constructor(
    private readonly isTrusted: ProxyTrust,
    private readonly log: Logger,
  ) {}

  notice({ peer, headers }: Source): void {
    if (peer === undefined || !FORWARDING_HEADERS.some((name) => name in headers)) return
    if (!this.isTrusted(peer)) {
      if (!this.nameIfInternal(peer)) this.warnOfPublic()
    } else if (headers['x-forwarded-for']?.includes(',')) {
      // A declared proxy may have been reached through another.
      const { address, hasForwarded } = nearestUntrusted(peer, headers, this.isTrusted)
      if (hasForwarded && !this.isTrusted(address)) this.nameIfInternal(address)
    }
  }

  /** Returns whether the address is internal. */
  private nameIfInternal(text: string): boolean {
    const parsed = ipaddr.process(text.replace(/%.*/, ''))
    if (!INTERNAL_RANGES.includes(parsed.range())) return false
    const address = parsed.toString()
    const now = performance.now()
    if (this.named.get(address) || this.restedAt > now + (BURST - 1) * PAUSE_MS) return true
    this.restedAt = Math.max(this.restedAt, now) + PAUSE_MS
    this.named.set(address, true)
    this.log.warn(
      { address },
      `${address} sends forwarding headers but is not a declared proxy, ${HARM}. If it is your proxy, and clients ` +
        `cannot connect from that address themselves, add ${address} to LINTEL_TRUSTED_PROXIES and have it set X-Forwarded-For.`,
    )
    return true
  }

  private warnOfPublic(): void {
    if (this.hasWarnedOfPublic) return
    this.hasWarnedOfPublic = true
    this.log.warn(
      `A public address sends forwarding headers but is not a declared proxy, ${HARM}. Any client can send them, so ` +
        'it is not named here. If you have a CDN or a load balancer in front, add the ranges that its provider ' +
        'publishes to LINTEL_TRUSTED_PROXIES. If not, nothing is wrong.',
    )
  }
}
