export interface Paragraph {
  text: string
  /** A list item's bullet or number. */
  marker?: string
  followsBlankLine: boolean
  /** How many levels it is indented. */
  depth: number
}

export type Direction = 'ltr' | 'rtl'

export const BULLET = '•'
const LIST_ITEM = /^(?:[-*•]|(\d{1,3}[.)])) (.+)$/
const TAB = '    '
/** A single space before a line is a slip. */
const SMALLEST_INDENT = 2
const MAX_DEPTH = 4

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

/** Levels come from the order of the indents, since people indent by two spaces, by four or by tabs. */
function depthsOf(lines: string[]): number[] {
  const open: number[] = []
  return lines.map((line) => {
    const indent = line.replaceAll('\t', TAB).search(/\S/)
    if (indent < 0) return 0
    while (open.length > 0 && indent < (open.at(-1) as number) + SMALLEST_INDENT) open.pop()
    return Math.min(open.push(indent) - 1, MAX_DEPTH)
  })
}

export function paragraphsOf(text: string): Paragraph[] {
  const typed = text.split(/\r\n|[\n\r\u2028\u2029]/)
  const depths = depthsOf(typed)
  const lines = typed.map(oneLine)
  const first = lines.findIndex((line) => line !== '')
  return lines.flatMap((line, index) => {
    if (line === '') return []
    const [, number, item] = LIST_ITEM.exec(line) ?? []
    return {
      text: item ?? line,
      marker: item && (number ?? BULLET),
      followsBlankLine: index > first && lines[index - 1] === '',
      depth: depths[index] as number,
    }
  })
}

/** By the first letter, as HTML's dir="auto" has it. Undefined without one. */
export function directionOf(text: string): Direction | undefined {
  const [letter] = /\p{L}/u.exec(text) ?? []
  return letter === undefined ? undefined : /[\p{scx=Arabic}\p{sc=Hebrew}]/u.test(letter) ? 'rtl' : 'ltr'
}
