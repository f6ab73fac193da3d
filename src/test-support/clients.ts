import { Client as ClientV2, StreamableHTTPClientTransport as TransportV2 } from '@modelcontextprotocol/client'
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPClientTransport as TransportV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js'

const INFO = { name: 'lintel-tests', version: '1.0.0' }

async function connected(client, Transport, url, token) {
  await client.connect(new Transport(new URL(url), { requestInit: { headers: { authorization: `Bearer ${token}` } } }))
  // Listing is what makes a client check results against the output schemas.
  const tools = []
  let cursor = null
  do {
    const page = await client.listTools(cursor ? { cursor } : undefined)
    tools.push(...page.tools)
    cursor = page.nextCursor
  } while (cursor)
  const callTool = (params, options) =>
    Transport === TransportV1 ? client.callTool(params, undefined, options) : client.callTool(params, options)
  return { client, tools, call: (name, args = {}, options) => callTool({ name, arguments: args }, options) }
}

/** The official clients, for `test.each`. The modern one is pinned, since a fall-back would hide a broken modern path. */
export const REAL_CLIENTS = [
  { name: 'SDK 1.x', connect: (url, token) => connected(new ClientV1(INFO), TransportV1, url, token) },
  { name: 'SDK 2.x', connect: (url, token) => connected(new ClientV2(INFO), TransportV2, url, token) },
  {
    name: 'SDK 2.x pinned to 2026-07-28',
    connect: (url, token, options) =>
      connected(
        new ClientV2(INFO, { versionNegotiation: { mode: { pin: '2026-07-28' } }, ...options }),
        TransportV2,
        url,
        token,
      ),
  },
]
