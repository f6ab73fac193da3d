import { once } from 'node:events'
import { createServer } from 'node:http'

/** A stand-in for somebody else's site, on a free loopback port. */
export async function serveLocally(listener) {
  const server = createServer(listener)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address()
  return { port, origin: `http://127.0.0.1:${port}`, close: () => server.close().closeAllConnections() }
}
