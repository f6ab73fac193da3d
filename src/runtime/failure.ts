import type { Definition } from '../definition/definition.js'
import { isUnavailable } from '../store/errors.js'
import { describeError, type Logger } from './log.js'
import { outageRefusal, Refusal, Refused } from './refusal.js'

/** The one place where an error becomes an answer. An unexpected one's cause goes to the log and nowhere else. */
export function refusalForFailure(
  error: unknown,
  { definition, log }: { definition: Definition; log: Logger },
  requestId: string,
  call?: { tool: string; args: unknown },
): Refusal {
  if (error instanceof Refused) return error.refusal
  if (isUnavailable(error)) {
    log.warn({ requestId, reason: error.message }, 'unavailable')
    return outageRefusal('unavailable', definition)
  }
  log.error({ requestId, tool: call?.tool, error: describeError(error, call?.args) }, 'failed')
  return new Refusal('internal', { values: { requestId } })
}
