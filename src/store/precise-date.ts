/**
 * A time that Postgres has and a Date cannot hold: one with microseconds, or infinity. It keeps its exact text until it
 * is changed, and is a Date like any other from then on. Its constructor is Date's, which date libraries call to copy.
 */
export class PreciseDate extends Date {
  #text: string | undefined

  static {
    // Comparing times would not do: setMilliseconds(0) may leave the time as it is, and must still drop the rest.
    for (const name of Object.getOwnPropertyNames(Date.prototype).filter((name) => name.startsWith('set'))) {
      const set = Date.prototype[name as 'setTime']
      function value(this: PreciseDate, ...values: [number]): number {
        this.#text = undefined
        return set.apply(this, values)
      }
      Object.defineProperty(PreciseDate.prototype, name, { value, writable: true, configurable: true })
    }
  }

  static of(time: number, text: string): PreciseDate {
    const date = new PreciseDate(time)
    date.#text = text
    return date
  }

  /** `toJSON` calls this too. */
  override toISOString(): string {
    return this.#text ?? super.toISOString()
  }
}

/** The form of every time in Lintel's own results, whatever the column holds. */
export function isoMilliseconds(date: Date): string {
  return date.toISOString().replace(/(\.\d{3})\d+Z$/, '$1Z')
}
