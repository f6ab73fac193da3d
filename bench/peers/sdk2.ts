// The official SDK 2.x, tuned like 1.x. It gets modern requests, the only ones that it answers in JSON.
import type { RequestListener } from 'node:http'
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server'
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/server/validators/ajv'
import { toNodeHandler } from 'srvx/node'
import { ECHO_SCHEMAS } from './schemas.js'
import { echo, listen, SERVER_INFO } from './shared.js'

const jsonSchemaValidator = new AjvJsonSchemaValidator()

const handler = createMcpHandler(() => {
  const server = new McpServer(SERVER_INFO, { jsonSchemaValidator })
  server.registerTool('echo', ECHO_SCHEMAS, echo)
  return server
})

listen(toNodeHandler((request) => handler.fetch(request)) as RequestListener)
