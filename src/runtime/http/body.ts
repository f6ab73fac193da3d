import type { Incoming } from './incoming.js'

export type BodyProblem = 'too-large' | 'too-slow'

export function declaresMoreThan({ headers }: Incoming, maxBytes: number): boolean {
  return Number(headers['content-length']) > maxBytes
}

/** Counts bytes as they arrive, and keeps none past the cap. A body that breaks off counts as too slow. */
export function readBody({ body }: Incoming, maxBytes: number, timeoutMs: number): Promise<Buffer | BodyProblem> {
  if (body.destroyed) return Promise.resolve('too-slow')
  return new Promise((resolve) => {
    const chunks: Buffer[] = []
    let size = 0
    const timer = setTimeout(finish, timeoutMs, 'too-slow')

    function collect(chunk: Buffer): void {
      size += chunk.length
      if (size > maxBytes) finish('too-large')
      else chunks.push(chunk)
    }
    function finish(result: Buffer | BodyProblem): void {
      clearTimeout(timer)
      body.off('data', collect)
      chunks.length = 0
      resolve(result)
    }

    body.on('data', collect)
    body.on('end', () => finish(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks)))
    body.on('error', () => finish('too-slow'))
  })
}

/**
 * After an early refusal Node discards the rest of the body. Closing at once would reset the connection before the
 * client has read the refusal, so it is closed only if the body is still coming a while later.
 */
export function limitLingering({ response }: Incoming, timeoutMs: number): void {
  const request = response?.req
  if (!request || request.complete) return
  const { socket } = request
  const timer = setTimeout(() => request.complete || socket.destroy(), timeoutMs).unref()
  request.once('close', () => request.complete && clearTimeout(timer))
}
