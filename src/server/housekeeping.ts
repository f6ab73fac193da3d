import { reachOfLimits } from '../runtime/limits/budgets.js'
import { describeError } from '../runtime/log.js'
import type { Runtime } from '../runtime/runtime.js'
import { isUnavailable } from '../store/errors.js'
import { removeExpiredSets } from '../store/fixture-sets.js'
import { sweep } from '../store/sweep.js'

const FLUSH_EVERY_MS = 5000
const SWEEP_EVERY_MS = 30_000

/** Starts the work that no request waits for. Returns the function that ends it. */
export function startHousekeeping({ activity, database, definition, settings, log }: Runtime): () => Promise<void> {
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

  const retention = { auditDays: settings.auditDays, limitsMs: reachOfLimits(definition.limits) }
  const stops = [
    repeat(() => activity.flush(), FLUSH_EVERY_MS),
    repeat(() => sweep(database, retention), SWEEP_EVERY_MS),
    // Also without a fixtures token, which may have been unset since.
    repeat(() => removeExpiredSets(database), SWEEP_EVERY_MS),
  ]
  return async () => {
    await Promise.all(stops.map((stop) => stop()))
    await activity.flush().catch(() => {})
  }
}
