import { isDeeperThan } from '../../definition/json.js'
import { parseCallersJson } from '../../store/exact-json.js'

/** Each costs an exception. */
const MOST_FAILED_PARSES = 100

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]\d+)?$/
const OTHER_TYPES = Object.entries({
  boolean: /^\s*(true|false)\s*$/,
  null: /^\s*null\s*$/,
  array: /^\s*\[.*\]\s*$/s,
  object: /^\s*\{.*\}\s*$/s,
})

/** A number that prints differently, but for zeros after the point, may have lost digits. */
function printsAs(value: number, text: string): boolean {
  const printed = String(value)
  return text.startsWith(printed) && /^\.?0*$/.test(text.slice(printed.length))
}

function meantNumber(text: string, types: unknown[]): number | undefined {
  const value = Number(text)
  const fits = types.includes('number') || (types.includes('integer') && Number.isInteger(value))
  return fits && printsAs(value, text) ? value : undefined
}

/** A quick test, which spares most wrong strings all further work. */
export const looksQuoted = (text: string): boolean => /^\s*([-\d[{]|true|false|null)/.test(text)

/** Reads the values that one call's client sent as strings. */
export class QuotedValues {
  private failuresLeft = MOST_FAILED_PARSES

  constructor(private readonly maxDepth: number) {}

  /** The value of one of these types that the text spells without loss, if there is one. */
  read(text: string, types: unknown[]): unknown {
    if (NUMBER.test(text)) return meantNumber(text, types)
    const isLikely = OTHER_TYPES.some(([type, shape]) => types.includes(type) && shape.test(text))
    if (!isLikely || this.failuresLeft === 0) return undefined
    try {
      const value = parseCallersJson(text)
      return isDeeperThan(value, this.maxDepth) ? undefined : value
    } catch {
      this.failuresLeft--
      return undefined
    }
  }
}
