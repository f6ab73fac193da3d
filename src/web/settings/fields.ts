import { invalid } from '../../operations/input.js'
import { LintelError } from '../../store/errors.js'

/** Days until a new key expires, as the form offers them. */
export const LIFETIMES = new Map([
  ['', 'Never'],
  ['7', 'In 7 days'],
  ['30', 'In 30 days'],
  ['90', 'In 90 days'],
  ['365', 'In a year'],
])

const DAY_MS = 24 * 60 * 60 * 1000

/** The sentence for a mistake in a form. Any other error is thrown on. */
export function mistakeIn(error: unknown): string {
  if (error instanceof LintelError && error.code === 'invalid') return error.message
  throw error
}

export function dailyCreditsIn(form: URLSearchParams): number | null {
  const text = form.get('dailyCredits')?.trim() ?? ''
  if (text === '') return null
  if (/^\d+$/.test(text) && Number.isSafeInteger(Number(text))) return Number(text)
  throw invalid(
    'The daily credit limit must be a whole number, 0 or more, in digits alone. Leave it empty for no limit.',
  )
}

export function expiryIn(form: URLSearchParams): Date | null {
  const days = form.get('expiresInDays') ?? ''
  if (!LIFETIMES.has(days)) throw invalid('Choose one of the expiries on offer.')
  return days === '' ? null : new Date(Date.now() + Number(days) * DAY_MS)
}

export function scopesIn(form: URLSearchParams, offered: string[]): string[] {
  const ticked = form.getAll('scopes')
  if (ticked.some((scope) => !offered.includes(scope))) throw invalid('Choose among the scopes on offer.')
  if (ticked.length === 0 && offered.length > 0) throw invalid('Choose at least one scope.')
  return offered.filter((scope) => ticked.includes(scope))
}
