// SDK 1.x as in its simpleStreamableHttp example: Express, sessions and requireBearerAuth. With express-rate-limit.
import { randomUUID } from 'node:crypto'
import { InvalidTokenError } from '@modelcontextprotocol/sdk/server/auth/errors.js'
import { requireBearerAuth } from '@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js'
import { createMcpExpressApp } from '@modelcontextprotocol/sdk/server/express.js'
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import { isInitializeRequest } from '@modelcontextprotocol/sdk/types.js'
import { rateLimit } from 'express-rate-limit'
import { tokenVerifier } from './common/accounts.mjs'
import { HOST, PORT } from './common/address.mjs'
import { registerScopedTools, SERVER_INFO } from './common/notes.mjs'

const sessions = new Map()

async function openSession() {
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (id) => sessions.set(id, transport),
  })
  transport.onclose = () => sessions.delete(transport.sessionId)
  const server = new McpServer(SERVER_INFO)
  registerScopedTools(server)
  await server.connect(transport)
  return transport
}

const refuse = (res, status, code, message) =>
  res.status(status).json({ jsonrpc: '2.0', error: { code, message }, id: null })

const app = createMcpExpressApp()
app.all(
  '/mcp',
  requireBearerAuth({ verifier: tokenVerifier((message) => new InvalidTokenError(message)) }),
  rateLimit({
    windowMs: 2000,
    limit: 40,
    standardHeaders: 'draft-8',
    legacyHeaders: false,
    keyGenerator: (req) => req.auth.token,
  }),
  async (req, res) => {
    const id = req.headers['mcp-session-id']
    if (id && !sessions.has(id)) return refuse(res, 404, -32001, 'Session not found')
    if (!id && !isInitializeRequest(req.body)) return refuse(res, 400, -32000, 'No valid session ID provided')
    const transport = sessions.get(id) ?? (await openSession())
    await transport.handleRequest(req, res, req.body)
  },
)
app.listen(PORT, HOST)
