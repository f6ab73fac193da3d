import { type Html, html } from './html.js'

const NUMBER = new Intl.NumberFormat('en')
const inUtc = (options: Intl.DateTimeFormatOptions): Intl.DateTimeFormat =>
  new Intl.DateTimeFormat('en-GB', { timeZone: 'UTC', day: 'numeric', month: 'short', ...options })
const FORMATS = {
  day: inUtc({}),
  date: inUtc({ year: 'numeric' }),
  minute: inUtc({ year: 'numeric', hour: '2-digit', minute: '2-digit' }),
}

export const number = (value: number): string => NUMBER.format(value)

export const counted = (count: number, noun: string): string => `${number(count)} ${noun}${count === 1 ? '' : 's'}`

export const dayOf = (at: Date | string): string => FORMATS.day.format(new Date(at))

export function time(at: Date | string, precision: keyof typeof FORMATS): Html {
  const date = new Date(at)
  return html`<time datetime="${date.toISOString()}">${FORMATS[precision].format(date)}</time>`
}
