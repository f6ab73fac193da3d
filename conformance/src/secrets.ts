/** Remembers what must never be printed, and replaces it with the name of a shell variable. */
export class Secrets {
  readonly #names = new Map<string, string>()
  readonly #meanings = new Map<string, string>()
  readonly #variables = new Map<string, string>()

  /** Should this value prove to be a secret, it is shown as the variable that the user's shell has it in. */
  readFrom(variable: string, value: string): void {
    this.#variables.set(value, variable)
  }

  /** `meaning` tells a reader where to find the value. One that the kit made up has none. */
  add(secret: string, label: string, meaning?: string): void {
    if (!secret || this.#names.has(secret)) return
    const spelled = label.replace(/([a-z])([A-Z])/g, '$1_$2').replace(/\W+/g, '_')
    const name = `$${this.#variables.get(secret) ?? spelled.toUpperCase()}`
    if (meaning) this.#meanings.set(name, meaning)
    for (const form of [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)]) {
      if (!this.#names.has(form)) this.#names.set(form, name)
    }
  }

  mask(text: string): string {
    return this.replaceIn(text, (name) => name)
  }

  replaceIn(text: string, standIn: (name: string) => string): string {
    const longestFirst = [...this.#names.keys()].sort((a, b) => b.length - a.length)
    if (longestFirst.length === 0) return text
    const anySecret = new RegExp(longestFirst.map((secret) => patternFor(secret).source).join('|'), 'g')
    return text.replace(anySecret, (secret) => standIn(this.#names.get(secret) as string))
  }

  meaningOf(name: string): string | undefined {
    return this.#meanings.get(name)
  }
}

export function escapedForPattern(literal: string): string {
  return literal.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
}

/** Matches a literal text. A short one matches only as a whole word, as it may be part of many. */
export function patternFor(literal: string): RegExp {
  const escaped = escapedForPattern(literal)
  return new RegExp(literal.length < 8 ? `(?<![A-Za-z0-9])${escaped}(?![A-Za-z0-9])` : escaped, 'g')
}
