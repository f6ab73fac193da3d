// mcp-lite without sessions, on the Node adapter that h3 uses.
import type { RequestListener } from 'node:http'
import { McpServer, StreamableHttpTransport } from 'mcp-lite'
import { toNodeHandler } from 'srvx/node'
import { z } from 'zod'
import { ECHO_SCHEMAS } from './schemas.js'
import { echo, listen, SERVER_INFO } from './shared.js'

const server = new McpServer({ ...SERVER_INFO, schemaAdapter: (schema) => z.toJSONSchema(schema as z.ZodType) })
server.tool('echo', { ...ECHO_SCHEMAS, handler: echo })
const handle = new StreamableHttpTransport().bind(server)

listen(toNodeHandler((request) => handle(request)) as RequestListener)
