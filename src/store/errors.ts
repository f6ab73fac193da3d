/** A mistake that the operator can mend. Its message says how, and is shown without a stack. */
export class LintelError extends Error {
  override readonly name = 'LintelError'

  constructor(
    readonly code: 'invalid' | 'not_found' | 'conflict' | 'low_balance' | 'too_many_keys' | 'unavailable' | 'setup',
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options)
  }
}

export function storeUnavailable(cause: unknown): LintelError {
  const reason = cause instanceof Error ? cause.message || (cause as NodeJS.ErrnoException).code : cause
  return new LintelError('unavailable', `The database cannot be used (${reason}).`, { cause })
}

export function isUnavailable(error: unknown): error is LintelError {
  return error instanceof LintelError && error.code === 'unavailable'
}
