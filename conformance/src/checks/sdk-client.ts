import { parseJson } from '../json.js'
import { kitInfo } from '../package-info.js'
import { defineChecks } from '../run/check.js'
import type { Run } from '../run/run.js'
import { Failure, Skip } from '../verdict.js'
import { isTimeout, type Reply } from '../wire/http.js'
import type { Message } from '../wire/json-rpc.js'
import { isDeclined, MODERN } from '../wire/messages.js'

interface Trace {
  last?: Reply
  skip?: Skip
  silence?: boolean
}

/** Carries the SDK's own requests, so that they are paced, go nowhere else and can be replayed. */
function pacedFetch(run: Run, trace: Trace): (url: string | URL, init?: RequestInit) => Promise<Response> {
  return async (_url, init = {}) => {
    if (init.method !== 'POST') return new Response(null, { status: 405 })
    const text = String(init.body)
    const headers = { 'mcp-protocol-version': undefined, ...Object.fromEntries(new Headers(init.headers)) }
    const reply = await run.send({ session: {}, body: parseJson(text) as Message, text, headers }).catch((error) => {
      if (error instanceof Skip) trace.skip = error
      trace.silence = isTimeout(error)
      throw error
    })
    trace.last = reply
    const received = Object.entries(reply.headers).map(([name, value]): [string, string] => [name, String(value)])
    return new Response(reply.text || null, { status: reply.status, headers: received })
  }
}

export const sdkClientCheck = defineChecks(
  { id: 'protocol.sdk-client', rule: 'The official client connects, lists the tools and calls one, in each revision.' },
  (run) => run.revisions(),
  async (run, revision) => {
    const { Client, StreamableHTTPClientTransport } = await import('@modelcontextprotocol/client')
    // Pinned, because a client that may fall back hides a broken revision.
    const pin =
      revision === MODERN
        ? { versionNegotiation: { mode: { pin: revision } } }
        : { supportedProtocolVersions: [revision] }
    const client = new Client(kitInfo, pin)
    const trace: Trace = {}
    const patience = { timeout: 600_000 }
    const tool = run.tools.find((tool) => {
      const { pacer } = run.client
      const charges = pacer.chargesOf({ key: run.target.key, messages: 1, tools: [tool.name] })
      const scarce = charges.some(([{ limit, max }]) => limit.isQuota && max < 100)
      return run.permissions.isPlainRead(tool) && !scarce
    })
    try {
      const transport = new StreamableHTTPClientTransport(new URL(run.target.url), { fetch: pacedFetch(run, trace) })
      await client.connect(transport, patience)
      if (run.offersTools) await client.listTools(undefined, patience)
      // A server may refuse an example that no contract vouches for, and the client then throws.
      await (tool && client.callTool({ name: tool.name, arguments: tool.example }, patience))?.catch((error) => {
        const wasRefused = trace.last !== undefined && isDeclined(trace.last)
        if (tool?.declared?.example || !(wasRefused || trace.silence)) throw error
      })
    } catch (error) {
      throw trace.skip ?? new Failure('the official client to succeed', trace.last, (error as Error).message)
    } finally {
      await client.close()
    }
  },
)
