// The official "everything" server on its own Streamable HTTP transport, for `npm run conformance:reference`.
import { Server } from 'node:net'
import { HOST, PORT } from './common/address.mjs'

// It has no option for the address, and would listen on every interface.
const { listen } = Server.prototype
Server.prototype.listen = function (_port, listening) {
  return listen.call(this, PORT, HOST, listening)
}

const { fetch } = globalThis
process.argv[2] = 'streamableHttp'
await import('./stdio/everything.mjs')

// That took its network away. A data: URL holds its own content, so reading one needs none.
const refuse = globalThis.fetch
globalThis.fetch = (url, options) => (String(url).startsWith('data:') ? fetch(url, options) : refuse())
