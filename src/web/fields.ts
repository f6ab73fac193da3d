import { isPlainText } from '../store/plain-text.js'
import type { Mistake } from './pages/fields.js'

export const LONGEST_NAME = 100

/** Days until a new key expires, as the form offers them. */
export const LIFETIMES = new Map([
  ['', 'Never'],
  ['7', 'In 7 days'],
  ['30', 'In 30 days'],
  ['90', 'In 90 days'],
  ['365', 'In a year'],
])

const DAY_MS = 24 * 60 * 60 * 1000

type Field = 'name' | 'expiresInDays' | 'dailyCredits' | 'scopes'

/** Reads a form and notes every mistake in it. What a field with a mistake gives must not be used. */
export class Fields {
  private readonly mistakes = new Map<Field, Mistake>()

  constructor(readonly form: URLSearchParams) {}

  get mistakeCount(): number {
    return this.mistakes.size
  }

  mistakeIn(field: Field): Mistake | undefined {
    return this.mistakes.get(field)
  }

  /** In the page's order, since it opens at the first. */
  reject(field: Field, sentence: string): void {
    this.mistakes.set(field, { sentence, isFirst: this.mistakes.size === 0 })
  }

  name(): string {
    const name = this.form.get('name')?.trim() ?? ''
    if (!isPlainText(name) || name.length > LONGEST_NAME) {
      this.reject('name', `Give the key a name: one line of text, of up to ${LONGEST_NAME} characters.`)
    }
    return name
  }

  expiry(): Date | null {
    const days = this.form.get('expiresInDays') ?? ''
    if (!LIFETIMES.has(days)) this.reject('expiresInDays', 'Choose one of the expiries on offer.')
    return days === '' ? null : new Date(Date.now() + Number(days) * DAY_MS)
  }

  dailyCredits(): number | null {
    const text = this.form.get('dailyCredits')?.trim() ?? ''
    if (!/^\d*$/.test(text)) {
      this.reject('dailyCredits', 'The limit must be a whole number in digits alone, such as 50.')
    } else if (!Number.isSafeInteger(Number(text))) {
      this.reject('dailyCredits', 'That is too large. Enter a smaller whole number.')
    }
    return text === '' ? null : Number(text)
  }

  scopes(offered: string[]): string[] {
    const ticked = this.form.getAll('scopes')
    if (ticked.some((scope) => !offered.includes(scope))) this.reject('scopes', 'Choose among the scopes on offer.')
    else if (ticked.length === 0 && offered.length > 0) this.reject('scopes', 'Choose at least one scope.')
    return offered.filter((scope) => ticked.includes(scope))
  }
}
