import { InvalidArgumentError } from 'commander'
import { commaList } from '../../src/cli/options.js'

/** Parses a comma list of known names. */
export function namesFrom(known: string[]): (text: string) => string[] {
  return (text) => {
    const names = commaList(text)
    if (names.length > 0 && names.every((name) => known.includes(name))) return names
    throw new InvalidArgumentError(`Choose from ${known.join(', ')}.`)
  }
}

export function positiveNumber(text: string): number {
  if (Number.isFinite(Number(text)) && Number(text) > 0) return Number(text)
  throw new InvalidArgumentError('It must be a number above zero.')
}
