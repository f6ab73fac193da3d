import { destination, type Logger, pino } from 'pino'

export type { Logger }

/** Past this much unwritten output, lines are dropped: a stalled reader must not grow the server's memory. */
const MOST_BUFFERED_BYTES = 16 * 1024 * 1024
/** Shorter values are too likely to be part of the message itself. */
const SHORTEST_SCRUBBED = 4

export function createLog(level: string): Logger {
  if (level === 'silent') return pino({ level })
  const buffering = { sync: false, minLength: 16_000, maxLength: MOST_BUFFERED_BYTES, periodicFlush: 100 }
  // Given strings, it would copy all that is waiting for each new line.
  const output = destination({ ...buffering, contentMode: 'buffer' }) as unknown as NodeJS.WritableStream
  return pino({ level, base: null }, { write: (line) => output.write(Buffer.from(line)) })
}

function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return value.length < SHORTEST_SCRUBBED ? [] : [value]
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : []
}

/** An error as it may be logged. Messages quote values freely, so the call's arguments are taken out of them. */
export function describeError(error: unknown, args?: unknown, causesLeft = 3): object {
  const secrets = [...new Set(stringsIn(args))].sort((a, b) => b.length - a.length)
  const scrub = (text: string): string => secrets.reduce((left, secret) => left.replaceAll(secret, '[argument]'), text)
  if (!(error instanceof Error)) return { message: typeof error === 'string' ? scrub(error) : typeof error }

  const { code, constraint_name: constraint } = error as { code?: unknown; constraint_name?: unknown }
  const frames = error.stack?.replace(error.message, '').split('\n').slice(1)
  return {
    type: error.name,
    message: scrub(error.message),
    code,
    constraint,
    stack: frames?.map((frame) => frame.trim()),
    cause: error.cause !== undefined && causesLeft > 0 ? describeError(error.cause, args, causesLeft - 1) : undefined,
  }
}
