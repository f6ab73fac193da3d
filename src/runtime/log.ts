import { type DestinationStream, destination, type Logger, levels, pino, symbols } from 'pino'
import { type Scrub, scrubberFor } from './scrub.js'

export type { Logger }

/** Past this much unwritten output, lines are dropped: a stalled reader must not grow the server's memory. */
const MOST_BUFFERED_BYTES = 16 * 1024 * 1024
/** Of a message or a stack, once it is scrubbed. */
const LONGEST_LOGGED = 16_000
const MOST_CAUSES = 3
const FLUSH_PATIENCE_MS = 1000

export function createLog(level: string): Logger {
  if (level === 'silent') return pino({ level })
  const buffering = { sync: false, minLength: 16_000, maxLength: MOST_BUFFERED_BYTES, periodicFlush: 100 }
  // Given strings, it would copy all that is waiting for each new line.
  const output = destination({ ...buffering, contentMode: 'buffer' }) as unknown as NodeJS.WritableStream &
    Pick<Logger, 'flush'>
  const stream = { write: (line: string) => output.write(Buffer.from(line)), flush: output.flush.bind(output) }
  return pino({ level, base: null }, stream)
}

/** For before an exit, whose own flush would try for ever to write to a pipe that has been closed. */
export function flushLog(log: Logger): Promise<void> {
  return new Promise((resolve) => {
    setTimeout(resolve, FLUSH_PATIENCE_MS)
    log.flush(() => resolve())
  })
}

/**
 * Writes the line that `log.info(fields, message)` would, for the one that every request has. Pino walks the fields one
 * by one, which costs three times as much. They must be plain JSON.
 */
export function infoWriter(log: Logger, message: string): (fields: object) => void {
  const output = (log as unknown as Record<symbol, DestinationStream>)[symbols.streamSym] as DestinationStream
  const opening = `{"level":${levels.values.info},"time":`
  const closing = `,"msg":${JSON.stringify(message)}}\n`
  return (fields) => {
    if (log.isLevelEnabled('info'))
      output.write(`${opening}${Date.now()},${JSON.stringify(fields).slice(1, -1)}${closing}`)
  }
}

/** The stack begins with the message, unless that was changed later: then it quotes an older one. */
function framesOf({ stack, message }: Error, scrub: Scrub): string[] | undefined {
  if (typeof stack !== 'string') return undefined
  const start = stack.indexOf(': ') + 2
  const isCurrent = stack.startsWith(`${message}\n    at `, start)
  const rest = isCurrent ? stack.slice(start + String(message).length) : scrub(stack)
  const lines = rest.slice(0, LONGEST_LOGGED).split('\n')
  return lines.slice(1).map((frame) => frame.trim())
}

function describe(error: unknown, scrub: Scrub, causesLeft: number): object {
  const logged = (text: string): string => scrub(text).slice(0, LONGEST_LOGGED)
  if (!(error instanceof Error)) return { message: typeof error === 'string' ? logged(error) : typeof error }

  const { code, constraint_name: constraint } = error as { code?: unknown; constraint_name?: unknown }
  return {
    type: logged(String(error.name)),
    message: logged(String(error.message)),
    code: typeof code === 'string' ? logged(code) : typeof code === 'number' ? code : undefined,
    constraint,
    stack: framesOf(error, scrub),
    cause: error.cause !== undefined && causesLeft > 0 ? describe(error.cause, scrub, causesLeft - 1) : undefined,
  }
}

/** An error as it may be logged. Messages quote values freely, so the call's arguments are taken out of them. */
export function describeError(error: unknown, args?: unknown): object {
  return describe(error, scrubberFor(args), MOST_CAUSES)
}
