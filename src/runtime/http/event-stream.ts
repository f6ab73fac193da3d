import { wellFormedJson } from '../../definition/json.js'
import type { Reply } from './reply.js'

/** Progress that a slow reader leaves unread is dropped past this many messages. */
const MOST_UNREAD = 64

/** A proxy that buffers, or a host app that compresses, would hold the progress back. */
const HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-store, no-transform',
  'x-accel-buffering': 'no',
}

const encoder = new TextEncoder()

/** An SSE reply that begins with its first notification. Until then the request can still get any status. */
export class EventStream {
  /** Set once there is something to stream. */
  reply: Reply | undefined
  private controller: ReadableStreamDefaultController<Uint8Array> | undefined
  private ended = false

  constructor(private readonly begin: (reply: Reply) => void) {}

  notify(message: object): void {
    if (!this.controller) this.open()
    if ((this.controller?.desiredSize ?? 0) > 0) this.write(message)
  }

  end(answers: object[]): void {
    for (const answer of answers) this.write(answer)
    if (!this.ended) this.controller?.close()
    this.ended = true
  }

  // Events have no ids, since a stateless server could not resume from one.
  private write(message: object): void {
    if (!this.ended) this.controller?.enqueue(encoder.encode(`event: message\ndata: ${wellFormedJson(message)}\n\n`))
  }

  private open(): void {
    const body = new ReadableStream<Uint8Array>(
      {
        start: (controller) => {
          this.controller = controller
        },
        cancel: () => {
          this.ended = true
        },
      },
      { highWaterMark: MOST_UNREAD },
    )
    this.reply = { status: 200, headers: { ...HEADERS }, body }
    this.begin(this.reply)
  }
}
