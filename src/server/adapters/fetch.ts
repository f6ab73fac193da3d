import { randomUUID } from 'node:crypto'
import { isIP } from 'node:net'
import { Readable } from 'node:stream'
import type { App } from '../../runtime/app.js'
import type { Client, Incoming, RequestHeaders } from '../../runtime/http/incoming.js'
import { type Reply, responseOf } from '../../runtime/http/reply.js'
import { LintelError } from '../../store/errors.js'
import { drainBody } from './draining.js'
import { bodyWasTaken } from './host-body.js'

export interface FetchOptions {
  /** The IP address at the other end of the connection. A spec that counts by address needs it. */
  address?: string | undefined
}

export type FetchHandler = (request: Request, options?: FetchOptions) => Promise<Response>

/** A host reads ahead, so only small pieces show how much of a reply the client has taken. */
const PIECE_BYTES = 64 * 1024

function inPieces(bytes: Buffer): ReadableStream<Uint8Array> {
  let sent = 0
  return new ReadableStream({
    pull(controller) {
      controller.enqueue(bytes.subarray(sent, sent + PIECE_BYTES))
      sent += PIECE_BYTES
      if (sent >= bytes.length) controller.close()
    },
  })
}

/** A host tells that the client has hung up by the request's signal, or by cancelling the reply. */
class FetchClient implements Client {
  isGone = false
  private readonly listeners = new Set<() => void>()
  private stallTimer: NodeJS.Timeout | undefined
  private breakOff: (() => void) | undefined

  constructor(private readonly request: Request) {
    if (request.signal.aborted) this.isGone = true
    else request.signal.addEventListener('abort', this.leave)
  }

  whenGone(listener: () => void): () => void {
    this.listeners.add(listener)
    return () => this.listeners.delete(listener)
  }

  dropIfStalled(ms: number): void {
    this.stallTimer = setTimeout(() => {
      this.breakOff?.()
      this.leave()
    }, ms).unref()
  }

  /** A reply that streams, or that someone waits for the end of, is watched as the host reads it. */
  deliver(reply: Reply): Response {
    const { body } = reply
    if (body instanceof ReadableStream) return responseOf({ ...reply, body: this.watched(body) })
    if (body && this.listeners.size > 0)
      return responseOf({ ...reply, body: this.watched(inPieces(Buffer.from(body))) })
    this.leave()
    return responseOf(reply)
  }

  private watched(body: ReadableStream<Uint8Array>): ReadableStream<Uint8Array> {
    const reader = body.getReader()
    reader.closed.catch(this.leave)
    return new ReadableStream(
      {
        start: (controller) => {
          this.breakOff = () => {
            controller.error(new Error('The client took nothing of its reply for too long.'))
            reader.cancel().catch(() => {})
          }
        },
        pull: async (controller) => {
          this.stallTimer?.refresh()
          const { done, value } = await reader.read()
          if (!done) return controller.enqueue(value)
          this.leave()
          controller.close()
        },
        cancel: (reason) => {
          this.leave()
          return reader.cancel(reason)
        },
      },
      { highWaterMark: 0 },
    )
  }

  private readonly leave = (): void => {
    this.isGone = true
    clearTimeout(this.stallTimer)
    this.request.signal.removeEventListener('abort', this.leave)
    for (const listener of this.listeners) listener()
    this.listeners.clear()
  }
}

class FetchIncoming implements Incoming {
  readonly requestId: string = randomUUID()
  readonly method: string
  readonly target: string
  readonly headers: RequestHeaders
  readonly client: FetchClient
  private body: Readable | undefined

  constructor(
    private readonly request: Request,
    readonly peer: string | undefined,
  ) {
    const { host, pathname, search } = new URL(request.url)
    this.method = request.method
    this.target = pathname + search
    this.headers = { host, ...Object.fromEntries(request.headers) }
    this.client = new FetchClient(request)
  }

  takeBody(): Buffer | Readable {
    const { request } = this
    if (request.bodyUsed) throw bodyWasTaken()
    if (!request.body) return Buffer.alloc(0)
    this.body = Readable.from(request.body, { objectMode: false })
    return this.body
  }

  /** A body that was never taken is the host's to deal with. */
  discardBody(timeoutMs: number): void {
    const { body } = this
    if (body) drainBody(body, timeoutMs, () => body.destroy())
  }
}

export function fetchAdapter(app: App): FetchHandler {
  return async (request, { address } = {}) => {
    if (address !== undefined && !isIP(address)) {
      throw new LintelError('invalid', `The address must be one IP address, but is ${JSON.stringify(address)}.`)
    }
    const incoming = new FetchIncoming(request, address)
    return incoming.client.deliver(await new Promise<Reply>((send) => app.answer(incoming, send)))
  }
}

/** For requests that this process makes itself. */
export function fetchInProcess(app: App): (request: Request) => Promise<Response> {
  const fetch = fetchAdapter(app)
  return (request) => fetch(request, { address: '127.0.0.1' })
}
