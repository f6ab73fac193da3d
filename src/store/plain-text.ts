export const LONGEST_TEXT = 255

/** Fit to be stored and shown as a name or an id. */
export function isPlainText(text: unknown): text is string {
  const isOneLine = typeof text === 'string' && text.isWellFormed() && !/\p{Cc}/u.test(text)
  return isOneLine && text.trim() !== '' && text.length <= LONGEST_TEXT
}
