/** Spec text as one line of Markdown that renders as that very text. */
export const plain = (text: string): string =>
  text
    .trim()
    .replaceAll(/\s+/g, ' ')
    // An underscore inside a word, as in a tool's name, has no meaning in Markdown.
    .replaceAll(/[\\`*[\]<>|~]|&(?=#?\w+;)|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|^[#+=-]|#$/g, '\\$&')
    .replace(/^(\d+)([.)])(?= |$)/, '$1\\$2')

const LIST_ITEM = /^\s*(?:[-*]|(\d{1,9}\.)) +(?=\S)/

/** Spec text of several paragraphs. A line that the author began as a list item is one. */
export function paragraphs(text: string): string {
  const parts = text.split(/\n\s*\n|\n(?=\s*(?:[-*]|\d+\.) )/)
  const lines = parts.map((part, index) => {
    // Not a dash, or one of our own lists that follows would run on from the author's.
    const [marker, number = '*'] = LIST_ITEM.exec(part) ?? []
    const gap = index === 0 ? '' : marker && LIST_ITEM.test(parts[index - 1] as string) ? '\n' : '\n\n'
    return gap + (marker ? `${number} ${plain(part.slice(marker.length))}` : plain(part))
  })
  return lines.join('')
}

const fenceFor = (text: string, least: number): string =>
  '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least))

export function code(text: string): string {
  const fence = fenceFor(text, 1)
  const pad = fence.length > 1 ? ' ' : ''
  return `${fence}${pad}${text.replaceAll(/[\r\n]/g, ' ')}${pad}${fence}`
}

export const codeBlock = (language: string, text: string): string =>
  `${fenceFor(text, 3)}${language}\n${text}\n${fenceFor(text, 3)}`

/** Cells are Markdown. A bar ends a cell even inside a code span, so any that is not yet escaped is escaped here. */
export function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll(/\\?\|/g, '\\|')).join(' | ')} |`
  return [line(head), `|${'---|'.repeat(head.length)}`, ...rows.map(line)].join('\n')
}

export type Block = string | false | null | undefined

export const bullets = (...items: Block[]): string => items.flatMap((item) => (item ? [`- ${item}`] : [])).join('\n')

/** Joins the blocks that apply. */
export const blocks = (...parts: Block[]): string => parts.filter(Boolean).join('\n\n')
