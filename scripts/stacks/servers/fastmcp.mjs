// FastMCP as in its README: a key in X-API-Key, canAccess for each tool, sessions, and answers in sentences.
import { FastMCP, UserError } from 'fastmcp'
import { liveKey } from './common/accounts.mjs'
import { HOST, PORT } from './common/address.mjs'
import { Refusal, SERVER_INFO, TOOLS } from './common/notes.mjs'

const server = new FastMCP({
  ...SERVER_INFO,
  authenticate(request) {
    const key = liveKey(request.headers['x-api-key'])
    if (!key) throw new Response(null, { status: 401, statusText: 'Unauthorized' })
    return key
  },
})

for (const tool of TOOLS) {
  server.addTool({
    name: tool.name,
    description: tool.description,
    annotations: tool.annotations,
    parameters: tool.input,
    canAccess: (key) => key.scopes.includes(tool.scope),
    async execute(args, { session }) {
      try {
        return tool.inWords(await tool.run(session.account, args))
      } catch (error) {
        throw error instanceof Refusal ? new UserError(error.message) : error
      }
    },
  })
}

await server.start({ transportType: 'httpStream', httpStream: { host: HOST, port: PORT } })
