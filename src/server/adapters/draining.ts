import type { Readable } from 'node:stream'

/** Reads the rest of a body and drops it. Closing at once would reset the connection before the client has read its reply. */
export function drainBody(body: Readable, timeoutMs: number, cutOff: () => void): void {
  if (body.readableEnded || body.destroyed || body.listenerCount('data') > 0) return
  const timer = setTimeout(cutOff, timeoutMs).unref()
  body.once('end', () => clearTimeout(timer))
  // Left to itself, Node reads megabytes from each such socket before it looks at another.
  const resume = (): unknown => body.resume()
  body.on('data', () => body.pause() && setImmediate(resume)).resume()
}
