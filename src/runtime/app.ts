import { randomUUID } from 'node:crypto'
import { H3, type H3Event } from 'h3'
import { serveMcp } from './endpoint.js'
import { refusalForFailure } from './failure.js'
import { fileRoute } from './files/routes.js'
import { incomingOf } from './http/incoming.js'
import { jsonReply, refusalReply, toResponse } from './http/reply.js'
import { Refusal } from './refusal.js'
import type { Runtime } from './runtime.js'

const ANY_ORIGIN = { 'access-control-allow-origin': '*' }

/** May put a page in place of a refusal, where a person is reading. */
export type Reword = (event: H3Event, response: Response) => Response | Promise<Response>

export function createApp(runtime: Runtime, reword: Reword = (_event, response) => response): H3 {
  const { definition, database } = runtime
  const healthy = { ok: true, service: definition.name }
  const published = (document: object): Response => toResponse(jsonReply(document), ANY_ORIGIN)

  const app = new H3({
    silent: true,
    onError(error, event): Response | Promise<Response> {
      const refusal = error.unhandled
        ? refusalForFailure(error.cause ?? error, runtime, randomUUID())
        : new Refusal('route_not_found')
      return reword(event, toResponse(refusalReply(refusal, definition)))
    },
  })

  app.all('/mcp', (event) => serveMcp(runtime, incomingOf(event)))
  app.get('/mcp', async (event) => reword(event, await serveMcp(runtime, incomingOf(event))))
  app.get('/health', () => published(healthy))
  app.get('/ready', async () => {
    await database.assertReady()
    return published(healthy)
  })
  app.get('/.well-known/lintel-contract.json', () => published(definition.documents.contract))
  app.get('/.well-known/openapi.json', () => published(definition.documents.openapi))
  if (definition.files) {
    const serveFile = fileRoute(runtime)
    app.all('/files/:token', async (event) =>
      reword(event, await serveFile(event.context.params?.token ?? '', incomingOf(event))),
    )
  }
  return app
}
