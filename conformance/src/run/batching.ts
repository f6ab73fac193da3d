import type { Key } from '../config/target.js'
import { declared, Skip } from '../verdict.js'
import { BATCHING, MODERN, request, succeeded } from '../wire/messages.js'
import { perRun } from './check.js'
import type { Run } from './run.js'

/** The server agrees to the revision with batches and takes none, as many do. Its contract promises neither. */
export class NoBatches extends Skip {}

/** The key that other checks need least. Its session opens early, so that its window is idle when batches are counted. */
export function batchKey({ target }: Run): Key {
  return target.keys.other.at(-1) ?? target.keys.primary.at(-1) ?? target.key
}

/** Batches belong to one revision. A server without it that still declares them gets its oldest. */
export const batchRevision = perRun(async (run): Promise<string> => {
  const { protocols, http } = run.contract
  const [revision] = await run.revisions()
  if (revision !== BATCHING) declared(http.maxBatch, 'http.maxBatch')
  if (!revision || revision === MODERN) throw new Skip('The server offers no revision with batches.', 'contract')
  if (protocols || http.maxBatch) return revision
  const reply = await run.send({ revision, body: [request('ping')] })
  if (!succeeded(reply)) throw new NoBatches('The server takes no batches.', 'contract', reply)
  return revision
})
