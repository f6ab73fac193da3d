import { randomUUID } from 'node:crypto'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { listen, runKit } from './harness.js'
import { SENTENCES, shopContract, shopKeys } from './shop-contract.js'
import { createShop, holderOf, maxOf, refusal } from './shop-tools.js'

const TOKEN = 'the-fixtures-token-of-the-shop-0123456789'

function createKeyDesk({ limits }, has) {
  const made = new Map()
  const caps = Object.values(limits).filter(({ counts, enforce }) => counts === 'keys' && enforce !== false)
  return {
    async make(query) {
      const key = { account: query.get('account'), plan: query.get('account'), user: query.get('user') }
      const heldUnder = (cap) => [...made.values()].filter((one) => holderOf(cap, one) === holderOf(cap, key))
      if (caps.some((cap) => heldUnder(cap).length >= maxOf(cap, key))) return [409, {}]
      if (has('counts-before-it-makes')) await sleep(150)
      const id = randomUUID()
      made.set(id, key)
      return [201, { id }]
    },
    revoke(id) {
      if (!has('counts-revoked-keys')) made.delete(id)
      return [204]
    },
  }
}

/** Two instances that keep `kept`, but for their `fault`, and offer fixtures. */
async function startShop(contract, kept, { fault, workMs = 500 }) {
  const has = (name) => name === fault
  const keys = shopKeys(contract)
  const call = createShop(kept, has, workMs)
  const desk = createKeyDesk(kept, has)
  const refusals = []
  let headersSent = 0

  function fixtures(method, { pathname, searchParams }) {
    const [, , set, part, key] = pathname.split('/')
    if (part === 'keys') return method === 'POST' ? desk.make(searchParams) : desk.revoke(key)
    const customers = contract.plans.map((plan) => ({ id: plan, plan }))
    return set ? [204] : [201, { id: randomUUID(), allow: { writes: true, spend: 1000 }, keys, customers }]
  }

  async function resultOf({ method, params }, key, requestId) {
    const serverInfo = { name: contract.name, version: '1' }
    if (method === 'initialize') return { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo }
    if (method === 'ping') return {}
    const tools = Object.entries(contract.tools).map(([name, { input }]) => ({ name, inputSchema: input }))
    if (method === 'tools/list') return { tools }
    if (method !== 'tools/call') throw refusal('method_not_found')
    if (!contract.tools[params.name]) throw refusal('unknown_tool')
    try {
      const { output, charge } = await call(params.name, params.arguments, key, requestId)
      const content = [{ type: 'text', text: JSON.stringify(output) }]
      return { content, structuredContent: output, _meta: charge && { 'lintel/charge': charge } }
    } catch (error) {
      const { code, details } = error
      refusals.push(code)
      if (kept.limits[details.limit]?.refusal === 'http') throw Object.assign(error, { status: 429 })
      const meta = kept.errorCodes && { _meta: { 'lintel/error': { code, ...details } } }
      return { isError: true, content: [{ type: 'text', text: SENTENCES[code] }], ...meta }
    }
  }

  async function answer(request, requestId) {
    const body = await text(request)
    const url = new URL(request.url, 'http://shop')
    if (url.pathname.startsWith('/fixtures')) return fixtures(request.method, url)
    if (url.pathname !== '/mcp') return [404, {}]
    const key = Object.values(keys)
      .flat()
      .find(({ token }) => request.headers.authorization === `Bearer ${token}`)
    let id = null
    try {
      if (!key) throw Object.assign(refusal('unauthorized'), { status: 401 })
      const message = JSON.parse(body)
      if (message.id === undefined) return [202]
      id = message.id
      const result = await resultOf(message, { ...key, instance: request.socket.localPort }, requestId)
      return [200, { jsonrpc: '2.0', id, result }]
    } catch ({ code = 'malformed_json', details, status = id === null ? 400 : 200 }) {
      const error = { code: -32600, message: SENTENCES[code], data: { code, ...details } }
      return [status, { jsonrpc: '2.0', id, error }, details?.retryAfter && { 'retry-after': details.retryAfter }]
    }
  }

  /** The shop names only a limit on running calls, and only when that refuses. */
  function limitHeaders(body) {
    const { code, limit } = body?.result?._meta?.['lintel/error'] ?? {}
    if (code !== 'too_many_running' || !contract.http.rateLimitHeaders) return {}
    const hasRoom = has('claims-a-free-place') || (has('frees-places-meanwhile') && ++headersSent % 4 !== 0)
    return {
      'ratelimit-policy': `"${limit}";q=${kept.limits[limit].max};qu="concurrent-requests"`,
      ratelimit: `"${limit}";r=${hasRoom ? 1 : 0}`,
    }
  }

  async function handle(request, response) {
    const requestId = (has('trusts-request-ids') && request.headers['x-request-id']) || randomUUID()
    const [status, body, headers] = await answer(request, requestId)
    const hasId = status === 401 ? has('numbers-a-401') : !(status === 202 && has('numbers-no-notification'))
    if (hasId) response.setHeader('x-request-id', requestId)
    response
      .writeHead(status, { 'content-type': 'application/json', ...limitHeaders(body), ...headers })
      .end(JSON.stringify(body))
  }

  const servers = [await listen(handle), await listen(handle)]
  const close = () => Promise.all(servers.map((server) => server.close()))
  return { urls: servers.map(({ origin }) => `${origin}/mcp`), refusals, close }
}

/** Runs the kit once against a shop of its own. `contract` is changes to the usual one, and `kept` changes to that. */
export async function runOnShop({ contract: changes, kept, fault, workMs, target, ...options }) {
  const contract = shopContract(changes)
  const shop = await startShop(contract, shopContract({ ...changes, ...kept }), { fault, workMs })
  try {
    const env = { LINTEL_FIXTURES_TOKEN: TOKEN }
    return { ...(await runKit({ ...options, contract, target: { url: shop.urls, ...target }, env })), shop }
  } finally {
    await shop.close()
  }
}
