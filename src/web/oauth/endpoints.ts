import type { H3Event } from 'h3'
import { fetchNodeHandler } from 'srvx/node'
import { limitLingering } from '../../runtime/http/body.js'
import { incomingOf } from '../../runtime/http/incoming.js'
import type { Runtime } from '../../runtime/runtime.js'
import { perRuntime } from '../per-runtime.js'
import { providerOf } from './provider.js'

const listenerOf = perRuntime(async (runtime) => (await providerOf(runtime)).callback())

export async function serveEndpoint(runtime: Runtime, event: H3Event): Promise<Response> {
  const listener = await listenerOf(runtime)
  // The provider caps a body's size, but not the time that it takes.
  if (event.runtime?.node) limitLingering(incomingOf(event), runtime.definition.http.bodyTimeoutMs)
  return fetchNodeHandler(listener, event.req)
}
