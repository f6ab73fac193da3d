/** Remembers what must never be printed, and replaces it with the name of a shell variable. */
export class Secrets {
  readonly #names = new Map<string, string>()

  add(secret: string, label: string): void {
    const name = `$${label.replace(/([a-z])([A-Z])/g, '$1_$2').replace(/\W+/g, '_')}`.toUpperCase()
    for (const form of [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)]) {
      if (form && !this.#names.has(form)) this.#names.set(form, name)
    }
  }

  mask(text: string): string {
    const longestFirst = [...this.#names].sort(([a], [b]) => b.length - a.length)
    return longestFirst.reduce((masked, [secret, name]) => masked.replace(patternFor(secret), () => name), text)
  }
}

/** Matches a literal text. A short one matches only as a whole word, as it may be part of many. */
export function patternFor(literal: string): RegExp {
  const escaped = literal.replace(/[^\w\s]/g, '\\$&')
  return new RegExp(literal.length < 8 ? `(?<![A-Za-z0-9])${escaped}(?![A-Za-z0-9])` : escaped, 'g')
}
