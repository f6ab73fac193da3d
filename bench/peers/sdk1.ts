// The official SDK 1.x at its fastest: stateless, JSON replies, one validator for all requests.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv'
import { ECHO_SCHEMAS } from './schemas.js'
import { echo, listen, readJson, SERVER_INFO } from './shared.js'

const jsonSchemaValidator = new AjvJsonSchemaValidator()

listen(async (request, response) => {
  const server = new McpServer(SERVER_INFO, { jsonSchemaValidator })
  server.registerTool('echo', ECHO_SCHEMAS, echo)
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, enableJsonResponse: true })
  response.on('close', () => server.close())
  await server.connect(transport)
  await transport.handleRequest(request, response, await readJson(request))
})
