import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import { describe, resultOf, SERVER_INFO, TOOLS } from '../common/notes.mjs'

const server = new McpServer(SERVER_INFO)
for (const tool of TOOLS) server.registerTool(tool.name, describe(tool), (args) => resultOf(tool, 'acme', args))
await server.connect(new StdioServerTransport())
