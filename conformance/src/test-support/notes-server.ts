import { randomUUID } from 'node:crypto'
import { buffer } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { anonymousCaller, assertOpen } from './callers.js'
import { listen } from './harness.js'
import { rateLimitHeaders, wordedRefusal } from './limit-answers.js'
import { createLimiter } from './limiter.js'
import { KEYS, REVOKED } from './notes-contract.js'
import { createProtocol, HttpError } from './notes-protocol.js'
import { createNotes } from './notes-tools.js'
import { keepPromises } from './promises.js'

const depthOf = (value) =>
  value && typeof value === 'object' ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0

/**
 * Two instances of a server that keeps `contract`, but for its `fault`, and for `enforced` in place of its limits.
 * With `mount`, it lies under that path, and `host` answers the others. Its clock is `skew` milliseconds ahead.
 */
export async function startNotesServer(
  contract,
  { fault, enforced = contract.limits, mount = '', host, skew = 0 } = {},
) {
  const has = (name) => name !== undefined && name === fault
  const state = { down: false, revoked: new Set(), accepted: new Set(), requests: [] }
  const sessions = new Map()
  const now = () => Date.now() + (typeof skew === 'function' ? skew(state) : skew)
  const { admit, standings } = createLimiter(enforced, contract.tools, has, now)
  const callers = new WeakMap()
  const service = createNotes(contract, has)
  const answer = createProtocol({
    contract,
    has,
    service,
    async limitCall(key, tool, { noteId }) {
      const isForeign = (service.notes.get(noteId)?.account ?? key.account) !== key.account
      state.wasForeign = isForeign
      if (isForeign && has('counts-foreign-ids-twice')) await limit(key, { tool })
      return key.isFree ? undefined : limit(key, { tool })
    },
  })

  /** Throws a 429 or a 403, or gives what a tool error is to say. */
  async function limit(who, use) {
    const refused = await admit(who, use)
    if (!refused) return undefined
    if (has('promises-a-wait')) refused.seconds ??= 60
    const worded = wordedRefusal(refused, who, contract, has)
    if (refused.limit.refusal !== 'http') return worded ?? { words: 'Easy there.' }
    const told = { 'no-retry-after': undefined, 'short-retry-after': 0, 'retry-after-in-ms': refused.seconds * 1000 }
    const seconds = fault in told ? told[fault] : refused.seconds
    const headers = seconds === undefined ? {} : { 'retry-after': seconds }
    const status = refused.max === 0 && !has('no-access-is-429') ? 403 : 429
    throw new HttpError(status, worded?.words ?? 'Not so fast.', { headers, data: worded?.data })
  }

  function limitHeaders(request, status) {
    const caller = callers.get(request) ?? (status === 401 && has('headers-on-401') && Object.values(KEYS)[0])
    const isLeftOut = !contract.http.rateLimitHeaders || (status === 429 && has('bare-429'))
    if (state.wasForeign && has('no-headers-for-foreign-ids')) return {}
    return caller && !isLeftOut ? rateLimitHeaders(standings(caller), has, state.wasForeign) : {}
  }

  function publicPage(path, base) {
    if (path === '/admin/revoke' && !has('caches-keys-forever')) state.revoked.add(Object.keys(KEYS).at(-1))
    if (path === '/admin/down' || path === '/admin/up') state.down = path === '/admin/down'
    if (path.startsWith('/admin/') || (path === '/health' && !has('no-health'))) return { ok: true }
    if (path === '/.well-known/lintel-contract.json' && !has('has-no-contract')) return contract
    if (path === '/resource') return { resource: `${base}/mcp`, authorization_servers: [base] }
    if (path !== '/.well-known/oauth-authorization-server') throw new HttpError(404, 'Nothing here.')
    const endpoints = { authorization_endpoint: `${base}/authorize`, token_endpoint: `${base}/token` }
    return { issuer: base, ...endpoints, code_challenge_methods_supported: has('no-pkce') ? ['plain'] : ['S256'] }
  }

  function checkDoor({ method, headers }, origin) {
    const friendly = has('origin-by-prefix')
      ? headers.origin?.startsWith('http://127.0.0.1')
      : headers.origin === origin
    if (headers.origin && !friendly) throw new HttpError(403, 'Foreign origin.')
    const trace = has('leaks-stack-to-get') && method === 'GET' ? '\n    at route (/srv/app/door.js:12:3)' : ''
    if (method !== 'POST') throw new HttpError(has('get-is-404') ? 404 : 405, `POST only.${trace}`)
    const wanted = has('accepts-json-alone') ? ['application/json'] : ['application/json', 'text/event-stream']
    if (!wanted.every((type) => headers.accept.includes(type))) throw new HttpError(406, 'Accept both.')
    if (headers['content-type'] === 'text/plain' && !has('takes-plain-text')) throw new HttpError(415, 'JSON only.')
    if (has('exact-content-type') && headers['content-type'] !== 'application/json')
      throw new HttpError(415, 'JSON only.')
  }

  async function authenticate({ headers, socket }, origin) {
    const bearer = (has('exact-scheme') ? /^Bearer (.+)/ : /^bearer (.+)/i).exec(headers.authorization ?? '')?.[1]
    const token = bearer ?? (has('ignores-key-header') ? undefined : headers[contract.auth?.header?.toLowerCase()])
    const ip = (has('trusts-forwarded-for') && headers['x-forwarded-for']) || 'local'
    const matches = (known) => (has('compares-key-prefix') ? token?.startsWith(known.slice(0, 12)) : token === known)
    const known = token || !has('open-without-key') ? Object.keys(KEYS).find(matches) : Object.keys(KEYS)[0]
    const forgotten = has('instance-lacks-a-key') && KEYS[token]?.account === 'globex' && origin !== servers[0].origin
    const live = known && !state.revoked.has(known) && !state.down && !forgotten
    if (state.down && !has('outage-is-401')) throw new HttpError(503, 'Back soon.')
    if (contract.auth?.anonymous?.scopes && (!token || (!live && has('bad-key-is-anonymous')))) {
      return anonymousCaller(contract, has, ip, socket.localPort)
    }
    if (token && (!state.accepted.has(token) || !live || has('locks-out-address'))) {
      await limit({ ip, instance: socket.localPort }, { exchange: true })
    }
    if (!live) {
      const challenge = has('no-challenge')
        ? {}
        : {
            'www-authenticate': has('bare-challenge')
              ? 'Bearer'
              : `Bearer resource_metadata="${origin}${mount}/resource"`,
          }
      const why = has('tells-revoked-apart') && token === REVOKED ? 'revoked' : 'not valid'
      throw new HttpError(401, `That key is ${why} (request ${Math.random()}).`, { headers: challenge })
    }
    state.accepted.add(token)
    return { ...KEYS[known], token, ip, instance: socket.localPort }
  }

  async function readMessages(request) {
    const bytes = await buffer(request)
    const size = {
      'caps-declared-size-only': request.headers['content-length'] ?? 0,
      'caps-characters': String(bytes).length,
    }
    const cap = contract.http.maxBodyBytes - (has('cap-one-short') ? 1 : 0)
    if ((size[fault] ?? bytes.length) > cap) throw new HttpError(413, 'Too large.')
    let body = null
    try {
      body = JSON.parse(String(bytes))
    } catch {
      throw new HttpError(has('crashes-on-bad-json') ? 500 : 400, 'Not JSON.')
    }
    const messages = [body].flat()
    if (depthOf(body) > contract.http.maxDepth && !has('any-depth')) throw new HttpError(400, 'Too deep.')
    if (!messages.every((message) => message?.jsonrpc === '2.0')) throw new HttpError(400, 'Not JSON-RPC.')
    if (messages.length > contract.http.maxBatch + (has('batch-one-longer') ? 1 : 0))
      throw new HttpError(400, 'Too many.')
    return { messages, inBatch: Array.isArray(body) }
  }

  /** The path as it would be at the root, or undefined for one of the host's. */
  function ownPath({ url }) {
    if (url === `/.well-known/oauth-protected-resource${mount}/mcp`) return '/resource'
    if (url === `/.well-known/oauth-authorization-server${mount}`) return '/.well-known/oauth-authorization-server'
    return url.startsWith(`${mount}/`) ? url.slice(mount.length) : undefined
  }

  async function respond(request, response, origin) {
    if (ownPath(request) !== '/mcp') return publicPage(ownPath(request), origin + mount)
    if (request.method === 'DELETE' && (has('ends-sessions-without-key') || has('keeps-ended-sessions'))) return {}
    checkDoor(request, origin)
    const presented = await authenticate(request, origin)
    const key = (has('trusts-sessions') && sessions.get(request.headers['mcp-session-id'])) || presented
    const { messages, inBatch } = await readMessages(request)
    if (key.isAnonymous)
      assertOpen(messages, has, { 'www-authenticate': `Bearer resource_metadata="${origin}${mount}/resource"` })
    state.requests.push(...messages)
    callers.set(request, key)
    if (messages[0]?.method === 'initialize' && fault?.includes('sessions')) {
      const id = randomUUID()
      sessions.set(id, key)
      response.setHeader('mcp-session-id', id)
    }
    const asked = messages.filter(({ id }) => id !== undefined)
    const counted = { 'counts-a-batch-once': 1, 'counts-no-notifications': asked.length }
    if (!inBatch) counted['counts-no-lone-notifications'] = asked.length
    if (request.headers['mcp-method']) counted['counts-no-modern-messages'] = 0
    await limit(key, { messages: counted[fault] ?? messages.length })
    if (has('fails-under-load') && state.requests.length % 25 === 0) throw new Error('overloaded')
    if (has('slow')) await sleep(60)
    if (asked.length === 0) return has('answers-notifications') ? {} : undefined
    const answers = []
    for (const message of asked) {
      const isFree = has('counts-one-call-a-batch') && answers.length > 0
      answers.push(await answer(message, { ...key, isFree }, request.headers, inBatch))
    }
    return inBatch ? answers.slice(has('loses-an-answer') ? 1 : 0) : answers[0]
  }

  async function handle(request, response) {
    const send = (status, body, headers) =>
      response
        .writeHead(status, {
          'content-type': 'application/json',
          date: new Date(now()).toUTCString(),
          ...limitHeaders(request, status),
          ...headers,
        })
        .end(JSON.stringify(keepPromises(body, contract, has)))
    if (!ownPath(request)) return host(request, response)
    if (has('redirects')) return send(307, undefined, { location: '/elsewhere' })
    try {
      const body = await respond(request, response, `http://${request.headers.host}`)
      send(body ? 200 : 202, body)
    } catch ({ status = 500, code = -32603, message, headers, data }) {
      const echo = has('hostile-text')
        ? ` <script>document.title='run'</script>\u001b[2J ${request.headers.authorization}`
        : ''
      send(
        has('hostile-text') ? 418 : status,
        { jsonrpc: '2.0', error: { code, message: message + echo, data } },
        headers,
      )
    }
  }

  const servers = [await listen(handle), await listen(handle)]
  const close = () => Promise.all(servers.map((server) => server.close()))
  return { urls: servers.map(({ origin }) => `${origin}${mount}/mcp`), state, service, close }
}
