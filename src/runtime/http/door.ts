import { isIP } from 'node:net'
import { LRUCache } from 'lru-cache'
import Negotiator from 'negotiator'
import type { Definition } from '../../definition/definition.js'
import { LintelError } from '../../store/errors.js'
import { RATE_LIMIT_HEADERS } from '../limits/headers.js'
import type { Logger } from '../log.js'
import { Refusal } from '../refusal.js'
import { LOOPBACK_NAMES, type Settings } from '../settings.js'
import { nearestUntrusted, networkOf, type ProxyTrust, trustIn } from './address.js'
import { declaresMoreThan } from './body.js'
import type { Source } from './incoming.js'
import { originsOf } from './origins.js'
import { REQUEST_ID_HEADER, type Reply } from './reply.js'
import { UndeclaredProxies } from './undeclared-proxies.js'

const JSON_TYPE = /^\s*application\/json\s*(;|$)/i

const PREFLIGHT_HEADERS = {
  // GET is allowed so that a browser client can read the 405.
  'access-control-allow-methods': 'POST, GET, DELETE',
  'access-control-allow-headers':
    'Authorization, Content-Type, MCP-Protocol-Version, Mcp-Method, Mcp-Name, Mcp-Session-Id, Last-Event-ID',
  'access-control-max-age': '600',
}

const EXPOSED_BY_A_401 = 'WWW-Authenticate, Retry-After'

const NO_ADDRESS =
  "This service limits by address, but the caller's is not known. Serve it on a TCP port, or give lintel.fetch { address }."

export const missingAddress = (): LintelError => new LintelError('setup', NO_ADDRESS)

export function preflightReply(keyHeader: string | undefined): Reply {
  const headers = { ...PREFLIGHT_HEADERS }
  if (keyHeader) headers['access-control-allow-headers'] += `, ${keyHeader}`
  return { status: 204, headers, body: null }
}

interface Accepted {
  json: boolean
  stream: boolean
}

function acceptedBy(accept: string): Accepted {
  const covered = new Negotiator({ headers: { accept } }).mediaTypes([
    'application/json;charset=utf-8',
    'text/event-stream;charset=utf-8',
  ])
  return {
    json: covered.some((type) => type.startsWith('application')),
    stream: covered.some((type) => type.startsWith('text')),
  }
}

/** The checks that need neither a credential nor the body. */
export class Door {
  private readonly origins: Set<string>
  private readonly hostnames: Set<string>
  private readonly isTrusted: ProxyTrust
  private readonly exposed: string
  private lastOwnHost: string | undefined
  private readonly undeclaredProxies: UndeclaredProxies
  /** Clients repeat a handful of values, and parsing one costs as much as the rest of the door. */
  private readonly accepted = new LRUCache<string, Accepted>({ max: 100, memoMethod: acceptedBy })

  constructor(
    private readonly definition: Definition,
    settings: Settings,
    publicUrl: string,
    log: Logger,
    private readonly countedAddress: (address: string, source: Source) => string = (address) => address,
  ) {
    this.origins = new Set([...originsOf(publicUrl), ...settings.allowedOrigins])
    this.hostnames = new Set([...LOOPBACK_NAMES, ...[...this.origins].map((origin) => new URL(origin).hostname)])
    const ofLimits = definition.http.rateLimitHeaders ? RATE_LIMIT_HEADERS : []
    this.exposed = [EXPOSED_BY_A_401, REQUEST_ID_HEADER, ...ofLimits].join(', ')
    this.isTrusted = trustIn(settings.trustedProxies)
    this.undeclaredProxies = new UndeclaredProxies(this.isTrusted, log)
  }

  /** The nearest hop that is not a trusted proxy. */
  callerOf({ peer, headers }: Source): string | undefined {
    return peer && nearestUntrusted(peer, headers, this.isTrusted).address
  }

  /** For the pages' own limits. All callers whose address is unknown share one budget, which is nobody else's. */
  addressOf(source: Source): string {
    this.undeclaredProxies.notice(source)
    const caller = this.callerOf(source)
    return caller ? networkOf(caller) : 'unknown'
  }

  /** For the spec's limits, whose published promise does not hold without an address. */
  countedAddressOf(source: Source): string {
    const caller = this.callerOf(source)
    if (!caller) throw missingAddress()
    return this.countedAddress(networkOf(caller), source)
  }

  accepts({ headers }: Source): Accepted {
    const accept = headers.accept || '*/*'
    return this.accepted.get(accept) ?? this.accepted.memo(accept)
  }

  /** For every answer to an allowed origin, refusals included. */
  addCorsHeaders({ status, headers }: Reply, { headers: { origin } }: Source): void {
    if (origin === undefined || !this.origins.has(origin)) return
    headers['access-control-allow-origin'] = origin
    headers['access-control-expose-headers'] = status === 401 ? EXPOSED_BY_A_401 : this.exposed
    headers.vary = 'Origin'
  }

  checkSource(source: Source): Refusal | undefined {
    this.undeclaredProxies.notice(source)
    const { origin } = source.headers
    if (origin !== undefined && !this.origins.has(origin)) return new Refusal('forbidden_origin')
    return this.isOwnHost(source) ? undefined : new Refusal('forbidden_host')
  }

  checkForm(source: Source): Refusal | undefined {
    const { accept, maxBodyBytes } = this.definition.http
    const { json, stream } = this.accepts(source)
    if (!json || (!stream && accept === 'strict')) return new Refusal('not_acceptable')
    if (!JSON_TYPE.test(source.headers['content-type'] ?? '')) {
      return new Refusal('unsupported_media_type', { values: { expected: 'application/json' } })
    }
    return declaresMoreThan(source, maxBodyBytes) ? new Refusal('body_too_large') : undefined
  }

  /** DNS rebinding needs a name of the attacker's, so a bare address is as safe as a name of our own. */
  private isOwnHost({ headers, peer }: Source): boolean {
    const forwarded = headers['x-forwarded-host']
    const host = forwarded !== undefined && peer && this.isTrusted(peer) ? forwarded.split(',').pop() : headers.host
    if (host === undefined || host === this.lastOwnHost) return host !== undefined
    const hostname = host.trim().replace(/:\d*$/, '').toLowerCase()
    const isOwn = this.hostnames.has(hostname) || isIP(hostname.replace(/^\[(.*)\]$/, '$1')) !== 0
    if (isOwn) this.lastOwnHost = host
    return isOwn
  }
}
