import type { H3Event } from 'h3'
import { fetchNodeHandler } from 'srvx/node'
import type { Runtime } from '../../runtime/runtime.js'
import { perRuntime } from '../per-runtime.js'
import { providerOf } from './provider.js'

const listenerOf = perRuntime(async (runtime) => (await providerOf(runtime)).callback())

export async function serveEndpoint(runtime: Runtime, event: H3Event): Promise<Response> {
  return fetchNodeHandler(await listenerOf(runtime), event.req)
}
