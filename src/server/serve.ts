import { createServer, type RequestListener } from 'node:http'
import type { Operations } from '../operations/operations.js'
import type { App } from '../runtime/app.js'
import { assertCurrentFormat } from '../runtime/format.js'
import { basePathOf } from '../runtime/http/origins.js'
import type { Logger } from '../runtime/log.js'
import type { Service } from '../runtime/service.js'
import { localUrl, type Options, readSettings, type Settings } from '../runtime/settings.js'
import { nodeAdapter } from './adapters/node.js'
import { drain } from './drain.js'
import { type Instance, startInstance } from './instance.js'
import { listen } from './listen.js'
import { oneAtATime } from './pipelining.js'
import { SmallPieces } from './small-pieces.js'

export type ServeOptions = Options<Omit<Settings, 'noNewDatabase'>>

export interface Server extends Operations {
  /** The MCP endpoint, at the address that this process listens on. */
  url: string
  /** Stops listening, lets the calls in flight finish, and closes the database. */
  close(): Promise<void>
}

export interface Listening {
  instance: Instance
  url: string
  /** Requests wait while `load` runs, and then go to the service that it gives, or to the old one if anything fails. */
  reload(load: () => Promise<Service>): Promise<void>
  close(): Promise<void>
}

/**
 * A load balancer that outlasts us reuses a connection just as it closes. Common ones keep theirs for 60 s or 600 s,
 * and some for 15 or 20 minutes.
 */
const KEEP_ALIVE_MS = 21 * 60_000

function sayWarnings({ runtime, warnings }: Instance): void {
  for (const warning of warnings) runtime.log.warn(warning)
}

interface Listener {
  log?: Logger
  /** Runs once the instance works, while requests still wait. */
  beforeOpening?(instance: Instance): Promise<void>
  listenerFor?(app: App): RequestListener
}

export async function startListening(
  service: Service,
  settings: Settings,
  { log, beforeOpening, listenerFor = nodeAdapter }: Listener = {},
): Promise<Listening> {
  assertCurrentFormat(service)
  const { bodyTimeoutMs } = service.definition.http
  const server = createServer({
    keepAliveTimeout: KEEP_ALIVE_MS,
    headersTimeout: bodyTimeoutMs,
    connectionsCheckingInterval: 1000,
  })
  const early: Parameters<RequestListener>[] = []
  const holdBack: RequestListener = (...exchange) => early.push(exchange)
  let handle = holdBack
  const smallPieces = new SmallPieces()
  const inTurn = oneAtATime((request, response) => handle(request, response))
  server.on('request', (request, response) => {
    smallPieces.watch(request, response)
    inTurn(request, response)
  })
  // The port comes first: it fails fastest, and the public URL may depend on it.
  const origin = localUrl(settings.host, await listen(server, settings.port, settings.host, 'PORT'))

  let started: Instance | undefined
  try {
    started = await startInstance(service, settings, settings.publicUrl ?? origin, log)
    await beforeOpening?.(started)
  } catch (error) {
    server.close().closeAllConnections()
    await started?.close()
    throw error
  }

  const instance = started
  function open(): void {
    handle = listenerFor(instance.app)
    for (const exchange of early.splice(0)) handle(...exchange)
  }
  open()
  sayWarnings(instance)
  let closing: Promise<void> | undefined
  return {
    instance,
    url: `${origin}${basePathOf(instance.runtime.publicUrl)}/mcp`,
    async reload(load) {
      handle = holdBack
      try {
        await instance.replace(await load())
        sayWarnings(instance)
      } finally {
        open()
      }
    },
    close() {
      closing ??= drain(server, instance.runtime).then(instance.close)
      return closing
    },
  }
}

/** Applies pending migrations and serves a service. Settings that are not given come from the environment. */
export async function serve(service: Service, options: ServeOptions = {}): Promise<Server> {
  const { instance, url, close } = await startListening(service, readSettings(options))
  return { ...instance.operations, url, close }
}
