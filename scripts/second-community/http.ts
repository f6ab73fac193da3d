// Routes a request, and checks its headers and its key before its body is read.
import { randomUUID } from 'node:crypto'
import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http'
import { readJson } from './body.js'
import type { Contract } from './contract.js'
import type { Fixtures } from './fixtures.js'
import { countExchange } from './limits.js'
import { answerOAuth, challenge } from './oauth.js'
import { answerBody } from './protocol.js'
import { type Answer, asRefusal, Refusal, rpcError } from './refusal.js'

const JSON_TYPE = 'application/json'

const originOf = ({ socket }: IncomingMessage): string => `http://${socket.localAddress}:${socket.localPort}`
const mediaType = (text: string): string => text.replace(/;.*/, '').trim().toLowerCase()

function accepts(header: string, type: string): boolean {
  const covering = [type, type.replace(/\/.*/, '/*'), '*/*']
  return header.split(',').some((range) => covering.includes(mediaType(range)))
}

async function answer(contract: Contract, fixtures: Fixtures, request: IncomingMessage): Promise<Answer> {
  const { headers, method, socket } = request
  const path = request.url?.split('?')[0]
  const route = `${method} ${path}`
  const token = /^Bearer +(.+)$/i.exec(headers.authorization ?? '')?.[1]
  if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/i.test(headers.host ?? '')) throw new Refusal('forbidden_host')
  if (headers.origin !== undefined && headers.origin !== originOf(request)) throw new Refusal('forbidden_origin')
  if (route === `GET ${contract.http.health}` || route === 'GET /ready') {
    return { status: 200, body: { ok: true, service: contract.name } }
  }
  const beside = fixtures.answer(route, token) ?? answerOAuth(route, originOf(request), Object.keys(contract.scopes))
  if (beside) return beside

  if (path !== '/mcp') throw new Refusal('route_not_found', { path: '/mcp' })
  if (method !== 'POST') throw new Refusal('method_not_allowed')
  if (![JSON_TYPE, 'text/event-stream'].every((type) => accepts(headers.accept ?? '', type))) {
    throw new Refusal('not_acceptable')
  }
  if (mediaType(headers['content-type'] ?? '') !== JSON_TYPE) {
    throw new Refusal('unsupported_media_type', { expected: JSON_TYPE })
  }
  if (token === undefined) throw new Refusal('unauthorized')
  const key = fixtures.liveKey(token)
  const address = fixtures.address(socket.remoteAddress ?? '', headers['lintel-fixture-set'])
  countExchange(contract, address, token, key !== undefined)
  if (!key) throw new Refusal('unauthorized')
  return answerBody(contract, key, headers, await readJson(request, contract))
}

function refused(contract: Contract, request: IncomingMessage, refusal: Refusal): Answer {
  const headers: Record<string, Record<string, string>> = {
    unauthorized: { 'WWW-Authenticate': challenge(originOf(request)) },
    method_not_allowed: { Allow: 'POST' },
    body_timeout: { Connection: 'close' },
    rate_limited: { 'Retry-After': String(refusal.data.retryAfter) },
  }
  return { ...rpcError(contract, refusal), headers: headers[refusal.code] ?? {} }
}

export function listener(contract: Contract, fixtures: Fixtures): RequestListener {
  return async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const { status, headers, body } = await answer(contract, fixtures, request).catch((error: unknown) =>
      refused(contract, request, asRefusal(error)),
    )
    if (status !== 401) response.setHeader(contract.http.requestId, randomUUID())
    response.writeHead(status, { ...headers, ...(body !== undefined && { 'Content-Type': JSON_TYPE }) })
    response.end(JSON.stringify(body))
  }
}
