// SDK 1.24 as in the usage note of its transport: one stateless transport for all requests. Later releases forbid it.
import express from 'express'
import { InvalidTokenError } from 'sdk-1.24/server/auth/errors.js'
import { requireBearerAuth } from 'sdk-1.24/server/auth/middleware/bearerAuth.js'
import { McpServer } from 'sdk-1.24/server/mcp.js'
import { StreamableHTTPServerTransport } from 'sdk-1.24/server/streamableHttp.js'
import { tokenVerifier } from './common/accounts.mjs'
import { HOST, PORT } from './common/address.mjs'
import { registerScopedTools, SERVER_INFO } from './common/notes.mjs'

const server = new McpServer(SERVER_INFO)
registerScopedTools(server)
const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined })
await server.connect(transport)

const app = express()
app.use(express.json())
app.use(requireBearerAuth({ verifier: tokenVerifier((message) => new InvalidTokenError(message)) }))
app.post('/mcp', (req, res) => transport.handleRequest(req, res, req.body))
app.all('/mcp', (_req, res) =>
  res.status(405).json({ jsonrpc: '2.0', error: { code: -32000, message: 'Method not allowed.' }, id: null }),
)
app.listen(PORT, HOST)
