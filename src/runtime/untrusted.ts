import { isoMilliseconds } from '../store/precise-date.js'
import type { SentenceValue } from './service.js'

const ESCAPES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' }
/** An id, a date or a username: too little room to pass for an instruction. */
const SINGLE_WORD = /^[\p{L}\p{N}_.:@+-]{0,64}$/u

/** With every angle bracket escaped, the text cannot close its fence or open another. */
export function fence(text: string): string {
  return `<untrusted>${text.replace(/[&<>]/g, (character) => ESCAPES[character] as string)}</untrusted>`
}

/** A sentence's own words are in the spec, so any text that a handler puts into one came from somebody else. */
export function fenceValues(values: Record<string, unknown>): Record<string, SentenceValue> {
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => {
      if (typeof value === 'number') return [name, value]
      const text = value instanceof Date ? isoMilliseconds(value) : String(value)
      return [name, SINGLE_WORD.test(text) ? text : fence(text)]
    }),
  )
}
