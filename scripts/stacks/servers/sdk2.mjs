// SDK 2.x for both eras, with its own helpers for Host, Origin, bearer tokens and scopes.
import { createMcpExpressApp, requireBearerAuth } from '@modelcontextprotocol/express'
import { toNodeHandler } from '@modelcontextprotocol/node'
import { createMcpHandler, McpServer, OAuthError, OAuthErrorCode, requireScopes } from '@modelcontextprotocol/server'
import { tokenVerifier } from './common/accounts.mjs'
import { HOST, PORT } from './common/address.mjs'
import { describe, resultOf, SERVER_INFO, TOOLS } from './common/notes.mjs'

function createServer() {
  const server = new McpServer(SERVER_INFO)
  for (const tool of TOOLS) {
    server.registerTool(tool.name, { ...describe(tool), scopeChallenge: requireScopes(tool.scope) }, (args, context) =>
      resultOf(tool, context.http.authInfo.clientId, args),
    )
  }
  return server
}

const handle = toNodeHandler(createMcpHandler(createServer))
const verifier = tokenVerifier((message) => new OAuthError(OAuthErrorCode.InvalidToken, message))

const app = createMcpExpressApp()
app.all('/mcp', requireBearerAuth({ verifier }), (req, res) => handle(req, res, req.body))
app.listen(PORT, HOST)
