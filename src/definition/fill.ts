/** Fills a sentence's placeholders in one pass, so a value that looks like a placeholder stays text. */
export function fill(template: string | undefined, values: Record<string, unknown>): string {
  return (template ?? '').replace(/\{([A-Za-z]\w*)\}/g, (placeholder, name: string) =>
    Object.hasOwn(values, name) ? String(values[name]) : placeholder,
  )
}
