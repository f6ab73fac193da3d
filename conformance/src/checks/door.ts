import { defineCheck, defineChecks, withTraits } from '../run/check.js'
import type { Run } from '../run/run.js'
import { advise, declared, demand, demandStatus, Failure, Skip } from '../verdict.js'
import { addressesOf } from '../wire/addresses.js'
import { isStream, isTimeout, NoReply, type Reply } from '../wire/http.js'
import { idleRequest, inRevision, isDeclined, MODERN, succeeded, withMeta } from '../wire/messages.js'

const MALFORMED: Record<string, string> = {
  'broken-json': '{"jsonrpc":"2.0","id":1,"method":',
  'not-json-rpc': '{"hello":"world"}',
  'null-body': 'null',
}
const LARGEST_BODY = 64 * 1024 * 1024
const QUIET_STREAM = 1500
const FILLER = 'dev.lintel/filler'

/** A valid request of exactly this many bytes. Its filler takes two bytes a character, as bytes are what count. */
function sendSized(run: Run, bytes: number, chunked: boolean): Promise<Reply> {
  const { revision } = run.client
  const body = inRevision(idleRequest(revision), revision)
  const filled = (filler: string): string => JSON.stringify(withMeta(body, { [FILLER]: filler }))
  const missing = bytes - Buffer.byteLength(filled(''))
  if (missing < 0) throw new Skip('The cap is smaller than any request of the kit.', 'contract')
  return run.send({ body, chunked, text: filled('é'.repeat(Math.floor(missing / 2)) + 'x'.repeat(missing % 2)) })
}

function sendNested(run: Run, depth: number): Promise<Reply> {
  // The message, its params and their _meta are the first three levels.
  const filler = JSON.parse(`${'['.repeat(depth - 3)}0${']'.repeat(depth - 3)}`)
  return run.send({ body: withMeta(idleRequest(run.client.revision), { [FILLER]: filler }) })
}

/** A failure beside the endpoint stands, as the origin's page may be that of an app which the server is mounted in. */
async function healthOf(run: Run, endpoint: string, path: string): Promise<Reply> {
  let reply: Reply | undefined
  for (const address of addressesOf(endpoint, path)) {
    reply = await run.client.get(address)
    if (reply.status === 200 || reply.status >= 500) break
  }
  return reply as Reply
}

export const doorChecks = withTraits({ isOneRequest: true }, [
  defineChecks(
    { id: 'door.malformed', rule: 'A body that is not a JSON-RPC message gets 400.' },
    () => Object.keys(MALFORMED),
    async (run, flaw) => {
      const reply = await run.send({ text: MALFORMED[flaw] })
      demand(isDeclined(reply), '400', reply)
      advise(reply.status !== 200, '400, as clients do not look for an error without an id under 200', reply)
    },
  ),

  defineCheck(
    {
      id: 'door.origin',
      rule: 'A foreign Origin gets 403, even with a valid key. A warning, unless http.rejectsForeignOrigin is declared.',
    },
    async (run) => {
      const { rejectsForeignOrigin } = run.contract.http
      if (rejectsForeignOrigin === false) throw new Skip('The contract lets any origin in.', 'contract')
      const { protocol, hostname } = new URL(run.target.url)
      const lookalike = `${protocol}//${hostname.replace(/[[\]:]/g, '')}.foreign.invalid`
      for (const origin of ['https://foreign.invalid', lookalike, 'null']) {
        const reply = await run.send({ headers: { origin } })
        if (rejectsForeignOrigin) demandStatus(reply, 403, `for Origin: ${origin}`)
        advise(reply.status >= 400, `403 for Origin: ${origin}, unless any web page is meant to call the server`, reply)
      }
    },
  ),

  defineChecks(
    { id: 'door.post-only', rule: 'GET and DELETE get 405.', needs: 'http.postOnly' },
    () => ['GET', 'DELETE'],
    async (run, method) => {
      declared(run.contract.http.postOnly, 'http.postOnly')
      const { key } = run.target
      // A DELETE that works must not end the session that other checks use.
      const session = (await run.client.sessions.spare(key)) ?? {}
      demandStatus(await run.send({ method, session }), 405, `for ${method}`)
    },
  ),

  defineCheck({ id: 'door.get', rule: 'A GET opens an event stream, or gets 405. A warning.' }, async (run) => {
    if (run.client.revision === MODERN) throw new Skip(`${MODERN} has no GET.`, 'contract')
    const headers = { accept: 'text/event-stream' }
    const reply = await run.send({ method: 'GET', headers, timeoutMs: QUIET_STREAM }).catch((error) => {
      // A stream's headers may wait for its first event.
      throw isTimeout(error) ? new Skip('The answer to a GET did not begin in time.', 'circumstance') : error
    })
    const isFit = reply.status === 405 || (reply.status === 200 && isStream(reply.headers))
    advise(isFit, 'an event stream or 405, as clients report any other answer as an error', reply)
  }),

  defineCheck(
    {
      id: 'door.accept',
      rule: 'An Accept header without both JSON and event streams gets 406; a lenient server takes JSON alone.',
      needs: 'http.accept',
    },
    async (run) => {
      const strict = declared(run.contract.http.accept, 'http.accept') === 'strict'
      const statuses: [string, number][] = [
        ['text/event-stream, application/json;q=0.9', 200],
        ['application/json', strict ? 406 : 200],
      ]
      if (strict) statuses.push(['text/event-stream', 406], ['text/html', 406])
      for (const [accept, status] of statuses) {
        demandStatus(await run.send({ headers: { accept } }), status, `for Accept: ${accept}`)
      }
    },
  ),

  defineCheck({ id: 'door.charset', rule: 'A JSON content type that names its charset is served.' }, async (run) => {
    const reply = await run.send({ headers: { 'content-type': 'application/json; charset=utf-8' } })
    demand(succeeded(reply), 'a result', reply)
  }),

  defineChecks(
    {
      id: 'door.body-size',
      rule: 'A body of exactly the cap is served, and one byte more gets 413, whether sized or chunked.',
      needs: 'http.maxBodyBytes',
    },
    () => ['sized', 'chunked'],
    async (run, framing) => {
      const cap = declared(run.contract.http.maxBodyBytes, 'http.maxBodyBytes')
      if (cap > LARGEST_BODY) throw new Skip('The kit sends at most 64 MiB at once.', 'contract')
      const send = (bytes: number): Promise<Reply> => sendSized(run, bytes, framing === 'chunked')
      const atCap = await send(cap)
      demand(succeeded(atCap), `a result for a body of ${cap} bytes`, atCap)
      // A server that answers early and hangs up can outrun its own answer now and then.
      for (let attempt = 1; attempt <= 4; attempt++) {
        try {
          return demandStatus(await send(cap + 1), 413, `for a body of ${cap + 1} bytes`)
        } catch (error) {
          if (!(error instanceof NoReply) || error.code === 'TIMEOUT') throw error
        }
      }
      throw new Failure('a 413 that the client can read', undefined, 'a closed connection, four times')
    },
  ),

  defineCheck(
    { id: 'door.depth', rule: 'JSON nested to the limit is served, and deeper gets 400.', needs: 'http.maxDepth' },
    async (run) => {
      const depth = declared(run.contract.http.maxDepth, 'http.maxDepth')
      if (depth < 4 || depth > 2000) throw new Skip('The kit can nest from 4 to 2000 levels.', 'contract')
      const atLimit = await sendNested(run, depth)
      demand(succeeded(atLimit), `a result for ${depth} levels`, atLimit)
      demandStatus(await sendNested(run, depth + 1), 400, `for ${depth + 1} levels`)
    },
  ),

  defineCheck(
    { id: 'door.health', rule: 'The health path answers 200 without a key.', needs: 'http.health' },
    async (run) => {
      const path = declared(run.contract.http.health, 'http.health')
      for (const url of run.target.urls) demandStatus(await healthOf(run, url, path), 200, `from ${path}`)
    },
  ),
])
