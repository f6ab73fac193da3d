// The official "everything" server on its own Streamable HTTP transport, for `npm run conformance:reference`.
import { Server } from 'node:net'
import { HOST, PORT } from './common/address.mjs'

// It has no option for the address, and would listen on every interface.
const { listen } = Server.prototype
Server.prototype.listen = function (_port, listening) {
  return listen.call(this, PORT, HOST, listening)
}

process.argv[2] = 'streamableHttp'
await import('./stdio/everything.mjs')
