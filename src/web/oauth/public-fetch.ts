import { lookup } from 'node:dns'
import type { EventEmitter } from 'node:events'
import { isIP, type LookupFunction } from 'node:net'
import ipaddr from 'ipaddr.js'

type Dispatcher = NonNullable<RequestInit['dispatcher']> & EventEmitter
type Agent = new (options: { connect: { lookup: LookupFunction } }) => Dispatcher

const REFUSAL = 'the host has a special-use IP address'
const isPublic = (address: string): boolean => ipaddr.process(address).range() === 'unicast'

/** The socket connects to the very addresses that were checked, so a name cannot change its answer in between. */
const publicLookup: LookupFunction = (hostname, options, done) =>
  lookup(hostname, options, (error, found, family) => {
    if (error) return done(error, found)
    const addresses = typeof found === 'string' ? [found] : found.map(({ address }) => address)
    done(addresses.every(isPublic) ? null : new Error(REFUSAL), found, family)
  })

/** The provider's dispatcher looks at an address only once it is connected. Node exports no class to make another from. */
function stricterThan(given: Dispatcher): Dispatcher {
  const own = new (given.constructor as Agent)({ connect: { lookup: publicLookup } })
  for (const check of given.listeners('connect')) own.on('connect', check as () => void)
  return own
}

/** For a URL that a stranger names: no connection is opened to an address that is not public. */
export class PublicFetcher {
  private dispatcher: Dispatcher | undefined

  async fetch(url: string, options: RequestInit | undefined): Promise<Response> {
    // Should the provider fail to make a dispatcher, it would carry on without.
    if (!options?.dispatcher) throw new Error('private addresses cannot be ruled out')
    // An address in the URL is not looked up.
    const host = new URL(url).hostname.replace(/^\[|\]$/g, '')
    if (isIP(host) && !isPublic(host)) throw new Error(REFUSAL)
    this.dispatcher ??= stricterThan(options.dispatcher as Dispatcher)
    return fetch(url, { ...options, dispatcher: this.dispatcher })
  }
}
