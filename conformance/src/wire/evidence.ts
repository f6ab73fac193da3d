import type { Secrets } from '../secrets.js'
import { isStream, type Reply } from './http.js'

const TELLING_HEADERS = ['retry-after', 'www-authenticate', 'location', 'content-type']
const LONGEST_TEXT = 700

/** A server's text must not move the cursor of a terminal, or break an XML file. */
export function printable(text: string): string {
  const visible = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
  return text.replace(/[^\P{Cc}\n\t]|[\p{Cs}\p{Bidi_Control}\ufffe\uffff]/gu, visible)
}

/** Masks before it shortens, so that no key is cut in half and missed. */
export function excerpt(text: string, secrets: Secrets): string {
  const line = secrets.mask(text).replace(/\s+/g, ' ').trim()
  return printable(line.length > LONGEST_TEXT ? `${line.slice(0, LONGEST_TEXT)}…` : line)
}

export function describeReply({ status, headers, text, messages }: Reply): string {
  // How messages were wrapped is beside the point.
  const isUnwrapped = isStream(headers) && messages.length > 0
  const isPlainType = isUnwrapped || /^application\/json/.test(headers['content-type'] ?? '')
  const telling = TELLING_HEADERS.filter((name) => headers[name] && !(name === 'content-type' && isPlainType))
  const body = isUnwrapped ? messages.map((message) => JSON.stringify(message)).join(' ') : text
  return [status, ...telling.map((name) => `[${name}: ${headers[name]}]`), body || '(no body)'].join(' ')
}
