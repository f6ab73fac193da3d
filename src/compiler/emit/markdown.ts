/** Spec text as one line of Markdown that renders as that very text. */
export const plain = (text: string): string =>
  text
    .trim()
    .replaceAll(/\s+/g, ' ')
    // An underscore inside a word, as in a tool's name, has no meaning in Markdown.
    .replaceAll(/[\\`*[\]<>|~]|&(?=#?\w+;)|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|^[#+=-]|#$/g, '\\$&')
    .replace(/^(\d+)([.)])(?= |$)/, '$1\\$2')

/** Spec text of several paragraphs. A line that the author began as a list item keeps a line of its own. */
export const paragraphs = (text: string): string =>
  text
    .split(/\n\s*\n|\n(?=\s*(?:[-*]|\d+\.) )/)
    .map(plain)
    .join('\n\n')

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
