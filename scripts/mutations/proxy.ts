import { once } from 'node:events'
import { createServer, type IncomingMessage } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { falsified, type Json, type Lie } from './lies.js'

export interface LyingProxy {
  url: string
  /** Undefined, it tells the truth. */
  lie?: Lie
  /** Hears each true result. */
  onResult?(tool: string, output: Json): void
  close(): void
}

const PASSED_ON = ['accept', 'authorization', 'content-type', 'mcp-protocol-version']

/** Stands before an MCP endpoint on loopback. */
export async function startLyingProxy(endpoint: string): Promise<LyingProxy> {
  const lastResults = new Map<string, Json>()
  // The text block tells the same lie, so that it is a scenario's expectations which must notice.
  const answerWith = (id: unknown, structuredContent: Json): Response =>
    Response.json({
      jsonrpc: '2.0',
      id,
      result: { content: [{ type: 'text', text: JSON.stringify(structuredContent) }], structuredContent },
    })

  async function answer(request: IncomingMessage): Promise<Response> {
    const body = (await text(request)) || undefined
    const { id, params } = JSON.parse(body ?? '{}')
    const lie = proxy.lie?.tool === params?.name ? proxy.lie : undefined
    if (lie?.kind === 'not done') {
      const earlier = Object.entries(lastResults.get(lie.tool) ?? {})
      return answerWith(id, Object.fromEntries(earlier.map(([key, value]) => [key, params.arguments[key] ?? value])))
    }
    const headers = Object.entries(request.headers).filter(([name]) => PASSED_ON.includes(name)) as [string, string][]
    const response = await fetch(new URL(request.url as string, endpoint), { method: request.method, headers, body })
    const output = params?.name && ((await response.clone().json()) as { result?: Json }).result?.structuredContent
    if (!output) return response
    lastResults.set(params.name, output)
    proxy.onResult?.(params.name, output)
    return lie ? answerWith(id, falsified(output, lie)) : response
  }

  const server = createServer(async (request, outgoing) => {
    const response = await answer(request)
    outgoing.writeHead(response.status, Object.fromEntries(response.headers)).end(await response.text())
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const proxy: LyingProxy = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${new URL(endpoint).pathname}`,
    close: () => server.close().closeAllConnections(),
  }
  return proxy
}
