// Asks a running MCP server what it offers, with the client that will call it.
import { type Failure, UpstreamFailure } from '../../../runtime/upstream/answer.js'
import { Handshakes } from '../../../runtime/upstream/mcp/handshake.js'
import { listTools } from '../../../runtime/upstream/mcp/tool-list.js'
import { Transport } from '../../../runtime/upstream/transport.js'
import { LintelError } from '../../../store/errors.js'
import { isObject, type JsonObject } from '../../json.js'
import { shortened } from '../schema/describe.js'
import { adviceOn, type ListingAddress } from './address.js'

export interface Listing {
  /** The server's own name. */
  title: string
  instructions: unknown
  tools: JsonObject[]
}

const MOST_MEBIBYTES = 32
const HANDSHAKE_MS = 30_000
const LISTING_MS = 120_000

function reasonFor(failure: Failure, address: ListingAddress): string {
  if (failure.kind === 'too-large') return `A page of its list is over ${MOST_MEBIBYTES} MiB.`
  if (failure.kind === 'status') {
    const needsKey = [401, 403].includes(failure.status) && address.leftOut.length === 0
    const fix = needsKey
      ? ` Give its credential with --header, such as 'Authorization: Bearer \${UPSTREAM_TOKEN}'.`
      : ''
    return `It answered ${failure.status}.${fix}`
  }
  const reason = 'reason' in failure ? failure.reason : failure.kind
  if (reason === 'ABORT_ERR') return 'It did not answer in time.'
  return reason.includes(' ') ? reason : `It cannot be reached (${reason}). Check that it is running.`
}

async function ask(transport: Transport, address: ListingAddress): Promise<Listing> {
  const { channel, greeting } = await new Handshakes(transport).open(address, HANDSHAKE_MS)
  try {
    const { serverInfo, _meta, instructions, capabilities } = greeting
    const info = serverInfo ?? (isObject(_meta) ? _meta['io.modelcontextprotocol/serverInfo'] : undefined)
    const tools = await listTools(channel, { signal: AbortSignal.timeout(LISTING_MS) }).catch((error) => {
      if (!isObject(capabilities) || capabilities.tools) throw error
      throw new UpstreamFailure({
        kind: 'misconfigured',
        reason: 'It offers no tools, and Lintel serves nothing else.',
      })
    })
    return { title: shortened(isObject(info) && info.name, 200), instructions, tools }
  } finally {
    await channel.end()
  }
}

/** No tool is called. */
export async function readListing(address: ListingAddress): Promise<Listing> {
  const transport = new Transport(MOST_MEBIBYTES * 1024 * 1024)
  try {
    return await ask(transport, address)
  } catch (error) {
    if (!(error instanceof UpstreamFailure)) throw error
    const { origin, pathname } = address.url
    const told = [
      `The tools of ${origin}${pathname} could not be listed.`,
      reasonFor(error.failure, address),
      adviceOn(address),
    ]
    throw new LintelError('setup', told.filter(Boolean).join(' '))
  } finally {
    transport.close()
  }
}
