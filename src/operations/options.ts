import { isObject } from '../definition/json.js'
import { invalid } from './input.js'

/**
 * The options of one operation. Where leaving one out gives more access or selects more, its entry says what the caller
 * would get, and undefined is refused: that is what a look-up gives when it fails. Null marks the harmless ones.
 */
export type OptionRules<Options> = Record<keyof Options, string | null>

/** A misspelt option would be taken for one that was left out, so it is refused whatever its value. */
export function assertOptions(options: unknown, rules: Record<string, string | null>): void {
  const names = Object.keys(rules)
  const offer = names.length > 0 ? `The options are { ${names.join(', ')} }.` : 'This operation takes none.'
  if (!isObject(options) || Symbol.iterator in options || options instanceof Promise) {
    throw invalid(`Options must be a plain object. ${offer}`)
  }
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(rules, name)) throw invalid(`There is no option ${JSON.stringify(name)}. ${offer}`)
    if (value === undefined && rules[name] !== null) {
      throw invalid(`${name} is undefined. Give it a value, or leave it out ${rules[name]}.`)
    }
  }
}
