type Cell = string | number | boolean | null | undefined

/** They could move a terminal's cursor, or turn the rest of a line round. */
const CONTROLS = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu

export const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`

/** Columns as wide as their widest cell. One that is empty in every row is left out. */
export function table(rows: Record<string, Cell>[], whenEmpty: string): string {
  if (rows.length === 0) return whenEmpty
  const headings = Object.keys(rows[0] ?? {}).filter((heading) => rows.some((row) => row[heading] != null))
  const lines = [
    headings.map((heading) => heading.toUpperCase()),
    ...rows.map((row) => headings.map((heading) => String(row[heading] ?? '-').replace(CONTROLS, escaped))),
  ]
  const widths = headings.map((_, column) =>
    lines.reduce((widest, line) => Math.max(widest, line[column]?.length ?? 0), 0),
  )
  return lines
    .map((line) =>
      line
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n')
}

export function print<Result>(
  result: Result,
  { json }: { json?: boolean },
  forPeople: (result: Result) => string,
): void {
  console.log(json ? JSON.stringify(result, null, 2) : forPeople(result))
}
