import { once } from 'node:events'
import { createServer, request } from 'node:http'
import { createServer as createTlsServer } from 'node:https'

/** A stand-in for somebody else's site, on a free loopback port. `tls` is a key and a certificate. */
export async function serveLocally(listener, { host = '127.0.0.1', tls } = {}) {
  const server = tls ? createTlsServer(tls, listener) : createServer(listener)
  // Or a client could reuse a connection just as it closes.
  server.keepAliveTimeout = 0
  await once(server.listen(0, host), 'listening')
  const { port } = server.address()
  const origin = `${tls ? 'https' : 'http'}://${host.includes(':') ? `[${host}]` : host}:${port}`
  return { port, origin, close: () => server.close().closeAllConnections() }
}

/** Hands each request, with its headers unchanged, to the next of its `instances`. They are added once they run. */
export async function balancer(options) {
  const instances = []
  let turn = 0
  const front = await serveLocally((incoming, response) => {
    const { method, headers, url } = incoming
    const forwarded = request(instances[turn++ % instances.length].origin + url, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    )
    incoming.pipe(forwarded.on('error', () => response.destroy()))
  }, options)
  return { ...front, instances }
}
