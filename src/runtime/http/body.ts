import type { Readable } from 'node:stream'
import type { Incoming, Source } from './incoming.js'

export type BodyProblem = 'too-large' | 'too-slow' | 'no-room'

/** Gets each chunk with the size so far, and may refuse it. The next waits for a promise that it returns. */
type Take = (chunk: Buffer, size: number) => Promise<void> | boolean

export function declaresMoreThan({ headers }: Source, maxBytes: number): boolean {
  return Number(headers['content-length']) > maxBytes
}

/** Counts bytes as they arrive, and passes on none past the cap. A body that breaks off counts as too slow. */
export function streamBody(
  body: Readable,
  maxBytes: number,
  timeoutMs: number,
  take: Take,
): Promise<BodyProblem | undefined> {
  if (body.destroyed) return Promise.resolve('too-slow')
  return new Promise((resolve, reject) => {
    let size = 0
    let taking: Promise<void> | undefined
    const timer = setTimeout(finish, timeoutMs, 'too-slow')

    function pass(chunk: Buffer): void {
      size += chunk.length
      const taken = size <= maxBytes && take(chunk, size)
      if (taken === false) finish(size > maxBytes ? 'too-large' : 'no-room')
      else if (taken !== true) {
        body.pause()
        taking = taken
        taken.then(
          () => body.resume(),
          () => finish(),
        )
      }
    }
    function finish(problem?: BodyProblem): void {
      clearTimeout(timer)
      body.off('data', pass).pause()
      if (taking) taking.then(() => resolve(problem), reject)
      else resolve(problem)
    }

    body.on('data', pass).resume()
    body.on('end', finish)
    body.on('error', () => finish('too-slow'))
  })
}

export async function readBody(
  incoming: Incoming,
  maxBytes: number,
  timeoutMs: number,
  hasRoomFor: (size: number) => boolean = () => true,
): Promise<Buffer | BodyProblem> {
  // A small body comes in the packet of its headers, and has been parsed by the time that this goes on.
  await undefined
  const body = incoming.takeBody(false)
  if (Buffer.isBuffer(body)) {
    if (body.length > maxBytes) return 'too-large'
    return hasRoomFor(body.length) ? body : 'no-room'
  }

  const chunks: Buffer[] = []
  const problem = await streamBody(body, maxBytes, timeoutMs, (chunk, size) => {
    chunks.push(chunk)
    return hasRoomFor(size)
  })
  // The request's listeners outlive this, and would keep them.
  const kept = chunks.splice(0)
  return problem ?? (kept.length === 1 ? (kept[0] as Buffer) : Buffer.concat(kept))
}
