import ipaddr from 'ipaddr.js'
import proxyAddress from 'proxy-addr'
import { badSetting } from '../settings.js'
import type { RequestHeaders } from './incoming.js'

export type ProxyTrust = (address: string) => boolean

export function trustIn(proxies: string[]): ProxyTrust {
  try {
    const trust = proxyAddress.compile(proxies)
    return proxies.length === 0 ? () => false : (address) => trust(address, 0)
  } catch {
    throw badSetting('LINTEL_TRUSTED_PROXIES', proxies.join(','), 'addresses or CIDR ranges, such as 10.0.0.0/8')
  }
}

/** Some proxies add the client's port, which would give each connection a budget of its own. */
function withoutPort(hop: string): string {
  return /^\[(.+)\](:\d+)?$/.exec(hop)?.[1] ?? hop.replace(/^([\d.]+):\d+$/, '$1')
}

/** The nearest hop that is not a trusted proxy, and whether it named others before it. */
export function nearestUntrusted(
  peer: string,
  headers: RequestHeaders,
  isTrusted: ProxyTrust,
): { address: string; hasForwarded: boolean } {
  let address = peer
  const hops = (headers['x-forwarded-for'] ?? '').split(',')
  while (isTrusted(address) && hops.length > 0) {
    const hop = withoutPort((hops.pop() as string).trim())
    if (!ipaddr.isValid(hop)) break
    address = hop
  }
  return { address, hasForwarded: hops.some(Boolean) }
}

/** What a limit by address counts by: for IPv6, the /64. */
export function networkOf(text: string): string {
  const address = ipaddr.process(text)
  if (address instanceof ipaddr.IPv4) return address.toString()
  return `${new ipaddr.IPv6([...address.parts.slice(0, 4), 0, 0, 0, 0]).toString()}/64`
}
