import { own } from '../../json.js'
import { asForeign, listOf } from '../schema/level.js'
import { type ApiDocument, Unservable } from './document.js'
import type { ApiOperation } from './operations.js'
import { serversOfSwagger } from './swagger.js'

function addressesOf({ root, isSwagger }: ApiDocument, operation?: ApiOperation): string[] {
  const lists = isSwagger
    ? [serversOfSwagger(root)]
    : [operation?.written.servers, operation?.item.servers, root.servers]
  const servers = lists.map(listOf).find((list) => list.length > 0) ?? [{}]
  return servers.map(asForeign).map(({ url = '', variables }) =>
    String(url)
      .replaceAll(/\{([^{}]+)\}/g, (all, name) => String(asForeign(own(asForeign(variables), name)).default ?? all))
      .replace(/^\/\//, 'https://')
      .replace(/\/+$/, ''),
  )
}

/** The server that has most of these operations. It may be only a path, or empty. */
export function mainAddress(document: ApiDocument, operations: readonly ApiOperation[]): string {
  const counts = new Map<string, number>()
  for (const address of operations.flatMap((one) => [...new Set(addressesOf(document, one))])) {
    counts.set(address, (counts.get(address) ?? 0) + 1)
  }
  const [best = ''] = [...counts].sort(([, a], [, b]) => b - a)[0] ?? []
  const ofRoot = addressesOf(document)[0] as string
  return counts.has(ofRoot) && ofRoot !== '' && best.startsWith(`${ofRoot}/`) ? ofRoot : best
}

/** What goes between the main address and the operation's path. */
export function prefixOf(document: ApiDocument, operation: ApiOperation, main: string): string {
  const bare = (address: string): string => address.replace(/^https?:/, '')
  const addresses = addressesOf(document, operation)
  const [prefix] = addresses
    .filter((one) => `${bare(one)}/`.startsWith(`${bare(main)}/`) && (main !== '' || !one.includes('//')))
    .map((one) => bare(one).slice(bare(main).length))
    .sort()
  if (prefix !== undefined) return prefix
  if (addresses[0] === '') return ''
  throw new Unservable(`It is on another server, ${addresses[0]}. Import it into another service with --only.`)
}
