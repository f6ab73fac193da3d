import { type Command, InvalidArgumentError } from 'commander'

export interface CommonOptions {
  service?: string
  json?: boolean
}

/** Adds a command with the options that every command has. */
export function serviceCommand(parent: Command, usage: string, description: string): Command {
  return parent
    .command(usage)
    .description(description)
    .option('--service <name>', 'the folder under spec/ (optional where there is one)')
    .option('--json', 'print the result as JSON')
}

export function wholeNumber(text: string): number {
  if (/^\d+$/.test(text)) return Number(text)
  throw new InvalidArgumentError('It must be a whole number, in digits alone.')
}

export function trueOrFalse(text: string): boolean {
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === 'true'
  throw new InvalidArgumentError('It must be true or false.')
}

export function commaList(text: string): string[] {
  return text.split(/[\s,]+/).filter(Boolean)
}

/** Commander turns a parser's null into an empty string, so `none` is read afterwards. */
export function noneAsNull<Value>(value: Value | 'none'): Value | null {
  return value === 'none' ? null : value
}
