export interface Paragraph {
  text: string
  /** A list item's bullet or number. */
  marker?: string
  followsBlankLine: boolean
}

export type Direction = 'ltr' | 'rtl'

export const BULLET = '•'
const LIST_ITEM = /^(?:[-*•]|(\d{1,3}[.)])) (.+)$/

const WORDS = new Intl.Segmenter('und', { granularity: 'word' })

/** These scripts put no spaces between words, so the places where a line may break come from a dictionary. */
function withBreaks(text: string): string {
  return text.replace(/[\p{sc=Thai}\p{sc=Khmer}]+/gu, (run) =>
    Array.from(WORDS.segment(run), ({ segment }) => segment).join('\u200b'),
  )
}

/** One line, without the control characters that a font would draw as boxes. */
export function oneLine(text: string): string {
  return withBreaks(text.normalize('NFC'))
    .replace(/[\p{Cc}\u2028\u2029 ]+/gu, ' ')
    .trim()
}

export function paragraphsOf(text: string): Paragraph[] {
  const lines = text
    .trim()
    .split(/\r\n|[\n\r\u2028\u2029]/)
    .map(oneLine)
  return lines.flatMap((line, index) => {
    if (line === '') return []
    const [, number, item] = LIST_ITEM.exec(line) ?? []
    return { text: item ?? line, marker: item && (number ?? BULLET), followsBlankLine: lines[index - 1] === '' }
  })
}

/** By the first letter, as HTML's dir="auto" has it. Undefined without one. */
export function directionOf(text: string): Direction | undefined {
  const [letter] = /\p{L}/u.exec(text) ?? []
  return letter === undefined ? undefined : /[\p{scx=Arabic}\p{sc=Hebrew}]/u.test(letter) ? 'rtl' : 'ltr'
}
