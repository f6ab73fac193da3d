import type { Context } from 'lintel'
import pLimit, { type LimitFunction } from 'p-limit'

/** Half of Node's thread pool, which also serves DNS, files and crypto. */
const steps = pLimit(2)
/** A job holds its pictures in memory until it ends. */
const jobs = pLimit(8)
const JOBS_PER_ACCOUNT = 2

const lanes = new Map<string, { limit: LimitFunction; jobCount: number }>()

function unlessAborted<T>(work: () => Promise<T>, signal?: AbortSignal): () => Promise<T> {
  return () => {
    signal?.throwIfAborted()
    return work()
  }
}

/** Runs native work on one picture. Jobs take turns step by step, so a short one does not wait for a long one to end. */
export function step<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  return steps(unlessAborted(work, signal))
}

/** Runs a call's whole job. An account queues behind itself first, so that it cannot take every place. */
export async function inTurn<T>(
  { account, signal }: Pick<Context, 'account' | 'signal'>,
  job: () => Promise<T>,
): Promise<T> {
  const lane = lanes.get(account.id) ?? { limit: pLimit(JOBS_PER_ACCOUNT), jobCount: 0 }
  lanes.set(account.id, lane)
  lane.jobCount++
  try {
    return await lane.limit(() => jobs(unlessAborted(job, signal)))
  } finally {
    if (--lane.jobCount === 0) lanes.delete(account.id)
  }
}
