import { type Command, InvalidArgumentError } from 'commander'
import type { Service } from '../runtime/service.js'

/** Where a command gets its service: from the project in the working directory, or from inside a built server. */
export interface ServiceSource {
  /** How the user runs this program. */
  command: string
  /** The service that `--service` names, once it is clear which database it has. */
  load(wanted: string | undefined): Promise<Service>
}

export interface CommonOptions {
  /** Not a flag: the program gives it to every command. */
  source: ServiceSource
  service?: string
  json?: boolean
}

export interface ServeCommandOptions extends CommonOptions {
  overlay?: string
  watch?: boolean
}

/** Adds a command with the options that every command has. */
export function serviceCommand(parent: Command, usage: string, description: string): Command {
  return parent
    .command(usage)
    .description(description)
    .option('--service <name>', 'the folder under spec/ (optional where there is one)')
    .option('--json', 'print the result as JSON')
}

export function serviceName(text: string): string {
  if (/^[a-z][a-z0-9_-]{0,63}$/i.test(text)) return text
  throw new InvalidArgumentError('It must begin with a letter and hold at most 64 letters, digits, _ and -.')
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

/** What an option would be for in other servers' commands. */
const SETTINGS: Record<string, string> = { port: 'PORT', p: 'PORT', host: 'HOST', 'database-url': 'DATABASE_URL' }

function choicesFor(command: Command, error: string): string | undefined {
  const [, kind, name = ''] = /^error: unknown (command|option) '-*([\w-]*)/.exec(error) ?? []
  if (kind === 'command') return `The commands are ${command.commands.map((one) => one.name()).join(', ')}.`
  if (kind === undefined) return undefined
  if (Object.hasOwn(SETTINGS, name)) return `Set the environment variable ${SETTINGS[name]} instead.`
  const options = command.options.filter((one) => !one.hidden).map((one) => one.long)
  return options.length > 0 ? `The options are ${options.join(', ')}.` : undefined
}

/** Follows an unknown command or option with what there is, on the same line. */
export function offerChoices(command: Command): void {
  command.showSuggestionAfterError(false).configureOutput({
    outputError(error, write) {
      const choices = choicesFor(command, error)
      write(choices === undefined ? error : `${error.trimEnd()}. ${choices}\n`)
    },
  })
  for (const child of command.commands) offerChoices(child)
}
