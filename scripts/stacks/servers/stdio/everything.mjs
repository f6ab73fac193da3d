// The official "everything" server, with no network and no environment: its tools fetch any URL and show variables.
import { Socket } from 'node:net'

function refuse() {
  throw new Error('This server has no network.')
}
globalThis.fetch = refuse
Socket.prototype.connect = refuse
for (const name of Object.keys(process.env)) delete process.env[name]

await import('@modelcontextprotocol/server-everything/dist/index.js')
