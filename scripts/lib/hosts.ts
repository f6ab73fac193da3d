import type { RequestListener } from 'node:http'
import { getRequestListener } from '@hono/node-server'
import { getConnInfo } from '@hono/node-server/conninfo'
import express from 'express'
import fastify from 'fastify'
import { type Handler, Hono } from 'hono'
import type { Lintel } from '../../src/index.js'

export const MOUNT_PATH = '/agents'

/** Apps with Lintel mounted as docs/mounting.md shows. Each answers any other request with what it saw of it. */
export const HOSTS = {
  express(lintel: Lintel): RequestListener {
    return express()
      .use(lintel.node)
      .use(express.json())
      .all('/{*path}', (request, response) => response.json({ host: request.path, body: request.body }))
  },

  async fastify(lintel: Lintel): Promise<RequestListener> {
    const app = fastify()
    app.addHook('onRequest', (request, reply, done) => lintel.node(request.raw, reply.raw, done))
    app.all('/*', async (request) => ({ host: request.url, body: request.body }))
    await app.ready()
    return app.routing
  },

  hono(lintel: Lintel): RequestListener {
    const app = new Hono()
    const toLintel: Handler = (c) => lintel.fetch(c.req.raw, { address: getConnInfo(c).remote.address })
    app.all(`${MOUNT_PATH}/*`, toLintel)
    app.all(`/.well-known/:document${MOUNT_PATH}/*`, toLintel)
    app.post('*', async (c) => c.json({ host: c.req.path, body: await c.req.json() }))
    app.all('*', (c) => c.json({ host: c.req.path }))
    return getRequestListener(app.fetch)
  },
}
