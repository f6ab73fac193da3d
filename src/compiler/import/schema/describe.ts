/** Somebody else's text, tidied and cut at a paragraph, a sentence or a word. */
export function shortened(written: unknown, most: number): string {
  if (typeof written !== 'string') return ''
  const text = written
    .slice(0, most * 4)
    .replaceAll(/\r\n?/g, '\n')
    .replaceAll(/[^\P{Cc}\n\t]|\p{Cs}|[\u2028\u2029\ufeff]/gu, ' ')
    .replaceAll(/[ \t]+$/gm, '')
    .replaceAll(/\n{3,}/g, '\n\n')
    .trim()
  if (text.length <= most) return text
  const start = text.slice(0, most)
  const end = Math.max(start.lastIndexOf('\n\n'), start.lastIndexOf('. ') + 1, start.lastIndexOf('.\n') + 1)
  if (end > most / 4) return start.slice(0, end).trim()
  return `${start.replace(/\s+\S*$|\p{Cs}$/u, '')}…`
}
