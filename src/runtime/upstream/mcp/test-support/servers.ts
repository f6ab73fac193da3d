import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { getRequestListener } from '@hono/node-server'
import { InMemoryEventStore } from '@modelcontextprotocol/sdk/examples/shared/inMemoryEventStore.js'
import { Server } from '@modelcontextprotocol/sdk/server/index.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { createMcpHandler, fromJsonSchema, McpServer } from '@modelcontextprotocol/server'

const INFO = { name: 'upstream', version: '1.0.0' }
const ANYTHING = { type: 'object' }

/** A loopback server that records each request. `handle` may be replaced, and `intercept` answers first if it returns true. */
export async function listen(handle) {
  const upstream = { handle, intercept: undefined, seen: [] }
  const server = createServer(async (request, response) => {
    const raw = await text(request)
    const message = raw ? JSON.parse(raw) : undefined
    const seen = { verb: request.method, method: message?.method, message, headers: request.headers, url: request.url }
    upstream.seen.push(seen)
    if (!(await upstream.intercept?.(seen, response))) upstream.handle(request, response, message)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return Object.assign(upstream, {
    url: `http://127.0.0.1:${server.address().port}/mcp`,
    /** The requests with this JSON-RPC method, or this HTTP method. */
    got: (name) => upstream.seen.filter(({ method, verb }) => method === name || verb === name),
    close() {
      server.closeAllConnections()
      return once(server.close(), 'close')
    },
  })
}

export function sendJson(response, status, body, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body))
  return true
}

function serverV1(tools) {
  const server = new Server(INFO, { capabilities: { tools: {} } })
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: Object.entries(tools).map(([name, { inputSchema = ANYTHING, outputSchema }]) => ({
      name,
      inputSchema,
      outputSchema,
    })),
  }))
  server.setRequestHandler(CallToolRequestSchema, ({ params }, extra) =>
    tools[params.name].run(params.arguments, {
      ...extra,
      server,
      progress: (values) =>
        extra.sendNotification({
          method: 'notifications/progress',
          params: { progressToken: params._meta.progressToken, ...values },
        }),
    }),
  )
  return server
}

/** SDK 1.x with sessions. `lost` is its status for one that it does not know: the SDK's own example says 400. */
export function withSessions(tools, { lost = 404, resumable = false, ...options } = {}) {
  const sessions = new Map()
  return async (request, response, message) => {
    const id = request.headers['mcp-session-id']
    if (id && !sessions.has(id)) {
      return sendJson(response, lost, { jsonrpc: '2.0', id: message?.id, error: { code: -32000, message: 'Who?' } })
    }
    if (id) return sessions.get(id).handleRequest(request, response, message)
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (opened) => sessions.set(opened, transport),
      onsessionclosed: (closed) => sessions.delete(closed),
      ...(resumable && { eventStore: new InMemoryEventStore(), retryInterval: 10 }),
      ...options,
    })
    await serverV1(tools).connect(transport)
    await transport.handleRequest(request, response, message)
  }
}

export function withoutSessions(tools, options) {
  return async (request, response, message) => {
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, ...options })
    response.on('close', () => transport.close())
    await serverV1(tools).connect(transport)
    await transport.handleRequest(request, response, message)
  }
}

/** SDK 2.x, for both eras unless `legacy` is 'reject'. */
export function modern(tools, options) {
  const handler = createMcpHandler(() => {
    const server = new McpServer(INFO, { instructions: 'Be brief.' })
    for (const [name, { inputSchema = ANYTHING, run }] of Object.entries(tools)) {
      server.registerTool(name, { inputSchema: fromJsonSchema(inputSchema) }, (input, { mcpReq }) =>
        run(input, {
          ...mcpReq,
          progress: (values) =>
            mcpReq.notify({
              method: 'notifications/progress',
              params: { progressToken: mcpReq._meta.progressToken, ...values },
            }),
        }),
      )
    }
    return server
  }, options)
  return (request, response, message) => {
    // The body has been read, and Hono's bridge looks for it here.
    request.rawBody = Buffer.from(message ? JSON.stringify(message) : '')
    getRequestListener((web) => handler.fetch(web), { overrideGlobalObjects: false })(request, response)
  }
}
