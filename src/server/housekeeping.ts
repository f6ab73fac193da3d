import { reachOfLimits } from '../runtime/limits/budgets.js'
import { describeError } from '../runtime/log.js'
import type { Runtime } from '../runtime/runtime.js'
import { isUnavailable } from '../store/errors.js'
import { removeExpiredSets } from '../store/fixture-sets.js'
import { sweep } from '../store/sweep.js'
import { sumLedger } from '../store/usage.js'

const FLUSH_EVERY_MS = 5000
const SWEEP_EVERY_MS = 30_000

/** Starts the work that no request waits for. Returns the function that ends it. */
export function startHousekeeping(runtime: Runtime): () => Promise<void> {
  const { activity, usage, database, definition, settings, log } = runtime
  let isStopping = false

  function repeat(chore: () => Promise<void>, everyMs: number): () => Promise<void> {
    let running: Promise<void> | undefined
    const timer = setInterval(() => {
      running ??= chore()
        .catch((error: unknown) => {
          // Requests report an outage often enough.
          if (!isUnavailable(error)) log.error({ error: describeError(error) }, 'housekeeping failed')
        })
        .finally(() => {
          running = undefined
        })
    }, everyMs).unref()
    return async () => {
      clearInterval(timer)
      await running
    }
  }

  async function sumWholeLedger(): Promise<void> {
    let hasMore = true
    while (hasMore && !isStopping) hasMore = await sumLedger(database)
  }

  /** The second try is for a connection that had died unnoticed. After that, the log is the only place left. */
  const saveUsage = (): Promise<void> =>
    usage
      .flush()
      .catch(usage.flush)
      .catch((error: unknown) =>
        log.error({ calls: usage.unsaved, error: describeError(error) }, 'usage was not saved'),
      )

  const retention = { auditDays: settings.auditDays, limitsMs: reachOfLimits(definition.limits) }
  const stops = [
    repeat(activity.flush, FLUSH_EVERY_MS),
    repeat(usage.flush, FLUSH_EVERY_MS),
    repeat(sumWholeLedger, SWEEP_EVERY_MS),
    repeat(() => sweep(database, retention), SWEEP_EVERY_MS),
    // Also without a fixtures token, which may have been unset since.
    repeat(() => removeExpiredSets(database), SWEEP_EVERY_MS),
  ]
  return async () => {
    isStopping = true
    await Promise.all(stops.map((stop) => stop()))
    await Promise.all([activity.flush().catch(() => {}), saveUsage()])
  }
}
