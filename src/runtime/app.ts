import type { H3Event } from 'h3'
import { refusalForFailure } from './failure.js'
import type { Incoming } from './http/incoming.js'
import { basePathOf } from './http/origins.js'
import { addRequestId, jsonReply, type Reply, refusalReply, responseOf } from './http/reply.js'
import { incomingOf, Router } from './http/router.js'
import { Refusal } from './refusal.js'
import type { Runtime } from './runtime.js'

const FILES = '/files/:token'
const ANY_ORIGIN = { 'access-control-allow-origin': '*' }

/** May put a page in place of a refusal, where a person is reading. */
export type Reword = (event: H3Event, response: Response) => Response | Promise<Response>

/** What an adapter serves. */
export interface App {
  router: Router
  /** Calls `send` once. A reply that streams is sent while calls are still running. */
  answer(incoming: Incoming, send: (reply: Reply) => void): void
}

export function createApp(runtime: Runtime, reword: Reword = (_event, response) => response): App {
  const { definition, database, log, publicUrl, endpoint, serveFile } = runtime
  const failed = (error: unknown, { requestId }: Incoming): Reply =>
    refusalReply(refusalForFailure(error, runtime, requestId), definition)
  const endpointPath = `${basePathOf(publicUrl)}/mcp`
  const notFound = (): Reply =>
    refusalReply(new Refusal('route_not_found', { values: { path: endpointPath } }), definition)
  const router = new Router(publicUrl, { notFound, failed }, reword)

  router.on('ALL', '/mcp', async (event) => {
    const incoming = incomingOf(event)
    const reply = await new Promise<Reply>((send) =>
      endpoint.serve(incoming, send).catch((error) => failed(error, incoming)),
    )
    return reword(event, responseOf(reply))
  })
  if (serveFile) {
    router.on('ALL', FILES, async (event) =>
      reword(event, responseOf(await serveFile(event.context.params?.token ?? '', incomingOf(event)))),
    )
  }

  const published = (document: object): Response => responseOf(jsonReply(document, 200, ANY_ORIGIN))
  // Anyone may ask for it, and that of a large API takes a tenth of a second to write.
  let contract: Reply | undefined
  router.on('GET', '/.well-known/lintel-contract.json', () => {
    contract ??= jsonReply(definition.documents.contract, 200, ANY_ORIGIN)
    return responseOf(contract)
  })
  // Without `servers`, the document's paths begin at the origin.
  const openapi = { ...definition.documents.openapi, ...(router.basePath && { servers: [{ url: publicUrl }] }) }
  router.on('GET', '/.well-known/openapi.json', () => published(openapi))

  const health = (): Response => published({ ok: true, service: definition.name })
  const probes = { '/health': health, '/ready': () => database.assertReady().then(health) }
  for (const [path, probe] of Object.entries(probes)) {
    router.on('GET', path, probe)
    // A platform's probes need not know the public URL.
    if (router.basePath) router.unlessMounted('GET', path, probe)
  }

  async function answerByRoute(incoming: Incoming): Promise<Reply> {
    const { requestId, method, target } = incoming
    const reply = await router.answer(incoming).catch((error) => failed(error, incoming))
    // Never the path itself, which may hold a token.
    const route = router.routeOf(method, target)
    // Probes and pages would drown the rest, and the endpoint writes a line of its own.
    const level = reply.status >= 400 || route === router.basePath + FILES ? 'info' : 'debug'
    if (route !== endpointPath) log[level]({ requestId, method, route, status: reply.status }, 'route')
    addRequestId(reply, requestId)
    return reply
  }

  return {
    router,
    answer(incoming, send) {
      const { method, target } = incoming
      // The web's Request and Response would cost a call more than all of its steps.
      const isCall = method === 'POST' && (target === endpointPath || target.startsWith(`${endpointPath}?`))
      const answering = isCall ? endpoint.serve(incoming, send) : answerByRoute(incoming).then(send)
      // Whatever goes wrong in sending or reporting is logged. Unhandled, it would end a host app's process.
      answering.catch((error) => failed(error, incoming))
    },
  }
}
