import { levels, pino } from 'pino'
import type { Logger } from '../runtime/log.js'

interface LoggedError {
  type?: string
  message: string
  stack?: string[]
  cause?: LoggedError
}

interface Entry {
  level: number
  time: number
  msg?: string
  requestId?: string
  status?: number
  ms?: number
  code?: string
  tool?: string
  calls?: { tool?: string; outcome: string }[]
  error?: LoggedError
}

const WARNING = levels.values.warn
const CLI_FOLDER = new URL('.', import.meta.url).pathname

/** Whether a line of a stack is outside the service's own code. */
export function isForeignFrame(line: string): boolean {
  return /node_modules|node:internal/.test(line) || line.includes(CLI_FOLDER)
}

function errorLines({ type, message, stack = [], cause }: LoggedError): string[] {
  const frames = stack.filter((frame) => !isForeignFrame(frame)).map((frame) => `  ${frame}`)
  return [type ? `${type}: ${message}` : message, ...frames, ...(cause ? ['Caused by', ...errorLines(cause)] : [])]
}

/** A request as one short line, and a failure as its message and the service's frames. The rest stays JSON. */
function readable(line: string): string {
  const { level, time: _time, msg, ...fields }: Entry = JSON.parse(line)
  const { requestId, status, ms, code, tool, calls = [], error } = fields
  if (error?.message !== undefined) {
    const heading = [tool, msg, requestId && `(request ${requestId})`].filter(Boolean).join(' ')
    return [heading, ...errorLines(error).map((one) => `  ${one}`)].join('\n')
  }
  if (level === WARNING && Object.keys(fields).length === 0) return `Warning: ${msg}`
  if (msg !== 'request') return line.trimEnd()
  const outcomes = calls.map((call) => [call.tool, call.outcome].filter(Boolean).join(': ')).join(', ')
  return [status, code, outcomes, `${Math.round(ms ?? 0)} ms`].filter(Boolean).join('  ')
}

/** For the person who is editing, where a deployment's log is for a machine. */
export function createWatchLog(level: string): Logger {
  return pino({ level, base: null }, { write: (line) => console.log(readable(line)) })
}
