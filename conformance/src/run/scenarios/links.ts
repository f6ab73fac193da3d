import type { Upload } from '../../config/scenarios.js'
import { isBare } from '../../config/target.js'
import { inSeconds } from '../../config/units.js'
import { demand, Failure, Skip } from '../../verdict.js'
import { sharesOrigin } from '../../wire/addresses.js'
import type { Reply } from '../../wire/http.js'
import { messagesIn } from '../../wire/json-rpc.js'
import { retryAfterOf } from '../../wire/messages.js'
import type { Context } from '../context.js'
import { judgeRefusal } from './expectations.js'

interface Transfer {
  reply: Reply
  /** How the body begins, a character for each byte. */
  start: string
}

const MOST_HOPS = 5
const LONGEST_PAUSE = 10_000
const KEPT_BYTES = 4096
const LARGEST_FILE = 256 * 1024 * 1024
const SIGNATURES: Record<string, (start: string) => boolean> = {
  'image/png': (start) => start.startsWith('\x89PNG\r\n\x1a\n'),
  'image/jpeg': (start) => start.startsWith('\xff\xd8\xff'),
  'image/webp': (start) => start.startsWith('RIFF') && start.startsWith('WEBP', 8),
  'application/pdf': (start) => start.startsWith('%PDF-'),
}

/** A server must not be able to aim the kit at the network that it runs in. */
function permitted({ target }: Context, link: unknown, base?: string): URL {
  const url = typeof link === 'string' ? URL.parse(link, base) : null
  demand(url && /^https?:$/.test(url.protocol), 'a whole http or https link', undefined, JSON.stringify(link))
  if (sharesOrigin(url, [...target.urls, ...(target.allow.links ?? [])])) return url
  const leave = `${isBare(target) ? 'a target file with ' : ''}allow.links`
  throw new Skip(`Needs ${leave} to name ${url.origin}, to follow a link that leaves the target's origins.`, 'allow')
}

/** Reads to the end, so that a file which breaks off shows. */
async function startOf({ body }: Response): Promise<Buffer> {
  let start = Buffer.alloc(0)
  let size = 0
  for await (const chunk of body ?? []) {
    if (size < KEPT_BYTES) start = Buffer.concat([start, chunk]).subarray(0, KEPT_BYTES)
    size += chunk.length
    if (size > LARGEST_FILE) break
  }
  return start
}

async function exchange(run: Context, url: URL, upload?: { type: string; body: Buffer }): Promise<Transfer> {
  const { target, client, progress } = run
  const isOwn = sharesOrigin(url, target.urls)
  const headers = { ...(isOwn && target.headers), ...(upload && { 'content-type': upload.type }) }
  const request = { method: upload ? 'PUT' : 'GET', url: url.href, headers }
  // A limit on an address may count it.
  const settle = isOwn ? await client.pacer.take({ messages: 0, tools: [] }, 'check') : undefined
  const signal = AbortSignal.any([progress.signal, AbortSignal.timeout(target.timeoutMs)])
  const sentAt = performance.now()
  try {
    const body = upload && new Uint8Array(upload.body)
    const response = await fetch(url, { ...request, body, redirect: 'manual', signal })
    const start = await startOf(response)
    const text = response.ok ? '' : start.toString()
    const answer = { status: response.status, headers: Object.fromEntries(response.headers), text }
    const reply = { request, ...answer, messages: messagesIn(text, false), sentAt, receivedAt: performance.now() }
    return { reply, start: start.toString('latin1') }
  } catch (error) {
    progress.signal.throwIfAborted()
    const { message, cause } = error as Error & { cause?: Error }
    const reason = signal.aborted ? `none within ${inSeconds(target.timeoutMs)}` : cause?.message || message
    throw new Failure(`a whole answer to ${request.method} ${url.href}`, undefined, reason)
  } finally {
    settle?.({ accepted: true, served: true })
  }
}

async function transfer(run: Context, link: unknown, upload?: { type: string; body: Buffer }): Promise<Transfer> {
  let url = permitted(run, link)
  for (let hop = 1; ; hop++) {
    const done = await exchange(run, url, upload)
    const { status, headers } = done.reply
    const pause = (retryAfterOf(done.reply) ?? Number.NaN) * 1000
    const redirects = upload ? [307, 308] : [301, 302, 303, 307, 308]
    if (hop === MOST_HOPS) return done
    if (redirects.includes(status) && headers.location) url = permitted(run, headers.location, url.href)
    else if ([429, 503].includes(status) && pause <= LONGEST_PAUSE) await run.progress.wait(pause, 'a link')
    else return done
  }
}

export async function fetchLink(run: Context, link: unknown, type: string): Promise<void> {
  const { reply, start } = await transfer(run, link)
  demand(reply.status === 200, `200 from GET ${link}`, reply)
  const given = reply.headers['content-type']?.split(';')[0]?.trim().toLowerCase()
  demand(given === type.toLowerCase(), `${type} from GET ${link}`, undefined, given ?? 'no Content-Type')
  const isOfType = start !== '' && (!Object.hasOwn(SIGNATURES, given) || SIGNATURES[given]?.(start))
  const beginning = start ? `a body that begins ${JSON.stringify(start.slice(0, 20))}` : 'an empty body'
  demand(isOfType, `a file of the type ${type} from GET ${link}`, undefined, beginning)
}

export async function put(run: Context, link: unknown, type: string, body: Buffer): Promise<Reply> {
  return (await transfer(run, link, { type, body })).reply
}

export function bytesOf({ base64, text = '' }: Upload): Buffer {
  return base64 === undefined ? Buffer.from(text) : Buffer.from(base64, 'base64')
}

export async function uploadTo(run: Context, link: unknown, upload: Upload): Promise<void> {
  const { type, refused } = upload
  const reply = await put(run, link, type, bytesOf(upload))
  if (!refused) return demand(reply.status >= 200 && reply.status < 300, `a 2xx from PUT ${link}`, reply)
  judgeRefusal(run.contract, reply, refused)
  run.client.refusals.push(reply)
}
