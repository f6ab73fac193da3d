import { isIP } from 'node:net'
import { LRUCache } from 'lru-cache'
import Negotiator from 'negotiator'
import type { Definition } from '../../definition/definition.js'
import type { Logger } from '../log.js'
import { Refusal } from '../refusal.js'
import { LOOPBACK_NAMES, type Settings } from '../settings.js'
import { clientAddress, type ProxyTrust, trustIn } from './address.js'
import { declaresMoreThan } from './body.js'
import type { Incoming } from './incoming.js'
import { originsOf } from './origins.js'
import { UndeclaredProxies } from './undeclared-proxies.js'

const JSON_TYPE = /^\s*application\/json\s*(;|$)/i

/** Clients repeat a handful of values, and parsing one costs as much as the rest of the door. */
const acceptedTypes = new LRUCache<string, { json: boolean; stream: boolean }>({
  max: 100,
  memoMethod(accept) {
    const covered = new Negotiator({ headers: { accept } }).mediaTypes([
      'application/json;charset=utf-8',
      'text/event-stream;charset=utf-8',
    ])
    return {
      json: covered.some((type) => type.startsWith('application')),
      stream: covered.some((type) => type.startsWith('text')),
    }
  },
})

export function accepts({ headers }: Incoming): { json: boolean; stream: boolean } {
  return acceptedTypes.memo(headers.accept || '*/*')
}

/** The checks that need neither a credential nor the body. */
export class Door {
  private readonly origins: Set<string>
  private readonly hostnames: Set<string>
  private readonly isTrusted: ProxyTrust
  private readonly undeclaredProxies: UndeclaredProxies

  constructor(
    private readonly definition: Definition,
    settings: Settings,
    publicUrl: string,
    log: Logger,
  ) {
    this.origins = new Set([...originsOf(publicUrl), ...settings.allowedOrigins])
    this.hostnames = new Set([...LOOPBACK_NAMES, ...[...this.origins].map((origin) => new URL(origin).hostname)])
    this.isTrusted = trustIn(settings.trustedProxies)
    this.undeclaredProxies = new UndeclaredProxies(this.isTrusted, log)
  }

  addressOf(incoming: Incoming): string {
    this.undeclaredProxies.notice(incoming)
    return clientAddress(incoming, this.isTrusted)
  }

  /** For every answer to an allowed origin, refusals included. */
  corsHeaders({ headers: { origin } }: Incoming): Record<string, string> | undefined {
    if (origin === undefined || !this.origins.has(origin)) return undefined
    return {
      'access-control-allow-origin': origin,
      'access-control-expose-headers': 'WWW-Authenticate, Retry-After',
      vary: 'Origin',
    }
  }

  checkSource(incoming: Incoming): Refusal | undefined {
    this.undeclaredProxies.notice(incoming)
    const { origin } = incoming.headers
    if (origin !== undefined && !this.origins.has(origin)) return new Refusal('forbidden_origin')
    return this.isOwnHost(incoming) ? undefined : new Refusal('forbidden_host')
  }

  checkForm(incoming: Incoming): Refusal | undefined {
    const { accept, maxBodyBytes } = this.definition.http
    const { json, stream } = accepts(incoming)
    if (!json || (!stream && accept === 'strict')) return new Refusal('not_acceptable')
    if (!JSON_TYPE.test(incoming.headers['content-type'] ?? '')) {
      return new Refusal('unsupported_media_type', { values: { expected: 'application/json' } })
    }
    return declaresMoreThan(incoming, maxBodyBytes) ? new Refusal('body_too_large') : undefined
  }

  /** DNS rebinding needs a name of the attacker's, so a bare address is as safe as a name of our own. */
  private isOwnHost({ headers, peer }: Incoming): boolean {
    const forwarded = headers['x-forwarded-host']
    const host = forwarded !== undefined && this.isTrusted(peer) ? String(forwarded).split(',').pop() : headers.host
    const hostname = (host ?? '').trim().replace(/:\d*$/, '').toLowerCase()
    return this.hostnames.has(hostname) || isIP(hostname.replace(/^\[(.*)\]$/, '$1')) !== 0
  }
}
