// mcp-lite on Hono as in its quick start: stateless, and with no keys at all.
import { serve } from '@hono/node-server'
import { Hono } from 'hono'
import { McpServer, StreamableHttpTransport } from 'mcp-lite'
import { z } from 'zod'
import { HOST, PORT } from './common/address.mjs'
import { describe, resultOf, SERVER_INFO, TOOLS } from './common/notes.mjs'

const mcp = new McpServer({ ...SERVER_INFO, schemaAdapter: (schema) => z.toJSONSchema(schema) })
for (const tool of TOOLS)
  mcp.tool(tool.name, { ...describe(tool), handler: (args) => resultOf(tool, 'everybody', args) })

const handle = new StreamableHttpTransport().bind(mcp)
const app = new Hono()
app.all('/mcp', (context) => handle(context.req.raw))
serve({ fetch: app.fetch, hostname: HOST, port: PORT })
