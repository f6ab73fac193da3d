import type { IncomingMessage, ServerResponse } from 'node:http'
import type { H3Event } from 'h3'
import { fetchNodeHandler } from 'srvx/node'
import { readBody } from '../../runtime/http/body.js'
import { incomingOf } from '../../runtime/http/router.js'
import type { Runtime } from '../../runtime/runtime.js'
import { perRuntime } from '../per-runtime.js'
import { providerOf } from './provider.js'

const MOST_BODY_BYTES = 56 * 1024
const listenerOf = perRuntime(async (runtime) => (await providerOf(runtime)).callback())

export async function serveEndpoint(runtime: Runtime, event: H3Event): Promise<Response> {
  const listener = await listenerOf(runtime)
  const incoming = incomingOf(event)
  const { bodyTimeoutMs } = runtime.definition.http
  const body = incoming.method === 'POST' ? await readBody(incoming, MOST_BODY_BYTES, bodyTimeoutMs) : undefined
  if (typeof body === 'string') {
    incoming.discardBody(bodyTimeoutMs)
    return Response.json({ error: 'invalid_request' }, { status: 400, headers: { connection: 'close' } })
  }
  const { 'transfer-encoding': _chunked, 'content-length': _length, ...others } = incoming.headers
  const headers = { ...others, ...(body && { 'content-length': String(body.length) }) } as Record<string, string>
  const request = new Request(event.url, { method: incoming.method, headers, body })
  return fetchNodeHandler(
    (req: IncomingMessage, res: ServerResponse) => listener(Object.assign(req, { incoming }), res),
    request,
  )
}
