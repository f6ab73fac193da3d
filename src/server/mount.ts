import type { Operations } from '../operations/operations.js'
import type { App } from '../runtime/app.js'
import { missingAddress } from '../runtime/http/door.js'
import { refusalReply } from '../runtime/http/reply.js'
import { outageRefusal } from '../runtime/refusal.js'
import type { Service } from '../runtime/service.js'
import { type Options, readSettings, type Settings } from '../runtime/settings.js'
import { LintelError } from '../store/errors.js'
import { type FetchHandler, fetchAdapter } from './adapters/fetch.js'
import { type NodeHandler, nodeAdapter } from './adapters/node.js'
import { finishCalls } from './drain.js'
import { startInstance } from './instance.js'

export type LintelOptions = Options<Omit<Settings, 'noNewDatabase' | 'port' | 'host'>>

export interface Lintel extends Operations {
  /** The MCP endpoint's public URL. */
  url: string
  /** For Express, Fastify and node:http. It serves its own routes, and leaves any other to `next` or answers 404. */
  node: NodeHandler
  /** For Hono, Next.js and others that give a Request. It answers 404 for a route that is not its own. */
  fetch: FetchHandler
  /** Refuses new requests, lets the calls in flight finish, and closes the database. */
  close(): Promise<void>
}

const NOT_A_REQUEST =
  'lintel.fetch takes a web Request, such as c.req.raw in Hono. In Express and Fastify, use lintel.node.'

/**
 * Applies pending migrations and readies a service for an app of yours to serve. It opens no port for it and handles no
 * signals. Settings that are not given come from the environment.
 */
export async function createLintel(service: Service, options: LintelOptions = {}): Promise<Lintel> {
  if ('port' in options || 'host' in options) {
    throw new LintelError(
      'setup',
      'createLintel takes no port or host, since your app listens. serve(service, options) does.',
    )
  }
  const settings = readSettings(options)
  const { publicUrl } = settings
  if (!publicUrl) {
    throw new LintelError(
      'setup',
      'createLintel needs to know where it is reached. Give it publicUrl, such as https://example.com/agents or ' +
        'http://localhost:3000/agents, or set LINTEL_PUBLIC_URL.',
    )
  }
  const instance = await startInstance(service, settings, publicUrl)
  const { runtime, operations } = instance
  const { definition, log } = runtime
  for (const warning of instance.warnings) log.warn(warning)

  let closing: Promise<void> | undefined
  const app: App = {
    router: instance.app.router,
    answer(incoming, send) {
      if (!closing) return instance.app.answer(incoming, send)
      incoming.discardBody(definition.http.bodyTimeoutMs)
      send(refusalReply(outageRefusal('overloaded', definition), definition))
    },
  }
  const answerFetch = fetchAdapter(app)
  return {
    ...operations,
    url: `${publicUrl}/mcp`,
    node: nodeAdapter(app),
    async fetch(request, given) {
      if (typeof request?.headers?.get !== 'function') throw new LintelError('invalid', NOT_A_REQUEST)
      // For every route, so that the first try shows the mistake, and a probe does not call such a deployment ready.
      if (runtime.countsAddresses && given?.address === undefined) throw missingAddress()
      return answerFetch(request, given)
    },
    close: () => (closing ??= finishCalls(runtime).then(instance.close)),
  }
}
