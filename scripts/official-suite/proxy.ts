import { once } from 'node:events'
import { createServer, request } from 'node:http'
import type { AddressInfo } from 'node:net'
import { pipeline } from 'node:stream'

export interface KeyProxy {
  origin: string
  forwardTo(url: string, token: string): void
  close(): void
}

/** The suite cannot send a credential, so this adds one on loopback. All else passes as it is, Host and Origin too. */
export async function startKeyProxy(): Promise<KeyProxy> {
  const server = createServer()
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    forwardTo(url, token) {
      server.on('request', (incoming, response) => {
        const headers = [...incoming.rawHeaders, 'Authorization', `Bearer ${token}`]
        const forwarded = request(url, { method: incoming.method, path: incoming.url, headers }, (answer) => {
          pipeline(answer, response.writeHead(answer.statusCode as number, answer.rawHeaders), () => {})
        })
        forwarded.on('error', () => response.destroy())
        incoming.pipe(forwarded)
      })
    },
    close: () => server.close().closeAllConnections(),
  }
}
