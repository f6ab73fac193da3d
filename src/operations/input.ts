import { LintelError } from '../store/errors.js'
import { isPlainText, LONGEST_TEXT } from '../store/plain-text.js'

const ISO_DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/i

export function invalid(message: string): LintelError {
  return new LintelError('invalid', message)
}

/** Applies a check to a value that may be left out, or null to clear it. */
export function optional<Value, Checked>(
  value: Value | null | undefined,
  check: (value: Value) => Checked,
): Checked | null | undefined {
  return value === undefined || value === null ? (value as null | undefined) : check(value)
}

export function checkedText(what: string, text: unknown): string {
  if (isPlainText(text)) return text
  throw invalid(`${what} must be one line of text, 1 to ${LONGEST_TEXT} characters long.`)
}

export function checkedWholeNumber(what: string, value: unknown, least = 0): number {
  if (Number.isSafeInteger(value) && (value as number) >= least) return value as number
  throw invalid(`${what} must be a whole number, ${least} or more, not ${JSON.stringify(value)}.`)
}

/** A day begins at midnight UTC, and a time with no zone is UTC, so that no result depends on the machine. */
export function checkedDate(what: string, date: Date | string): Date {
  // A copy has no microseconds, which Lintel's results would not show.
  if (date instanceof Date && !Number.isNaN(date.getTime())) return new Date(date)
  const [, day, time = '00:00', zone = 'Z'] = ISO_DATE.exec(String(date)) ?? []
  const parsed = new Date(`${day}T${time}${zone.toUpperCase()}`)
  // Date would read 30 February as a day in March.
  if (day && !Number.isNaN(parsed.getTime()) && new Date(day).toISOString().startsWith(day)) return parsed
  const examples = '2030-01-31 or 2030-01-31T12:00:00Z'
  throw invalid(`${what} must be an ISO day or timestamp, such as ${examples}, not "${String(date)}".`)
}

export function checkedChoice(what: string, choice: string, choices: readonly string[]): string {
  if (choices.includes(choice)) return choice
  const offer = choices.length > 0 ? `The spec has: ${choices.join(', ')}.` : 'The spec declares none.'
  throw invalid(`There is no ${what} ${JSON.stringify(choice)}. ${offer}`)
}

/** For callers to whom undefined does mean left out, such as a command with a flag that was not given. */
export function withoutUndefined<Options extends object>(options: Options): Options {
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as Options
}

/** Drops what was left out, which an update must not touch. */
export function given(columns: Record<string, unknown>): Record<string, never> {
  return withoutUndefined(columns) as Record<string, never>
}
