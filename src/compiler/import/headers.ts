import {
  CALLER_VALUES,
  isCallerValue,
  namesTheCaller,
  piecesOfTemplate,
  placeholdersIn,
} from '../../definition/upstreams.js'
import { LintelError } from '../../store/errors.js'
import { FRAMING } from '../check/requests.js'

export type Headers = Record<string, string>

const HEADER = /^\s*([!#$%&'*+.^_`|~0-9A-Za-z-]+)\s*:[ \t]*(.*?)\s*$/
const SECRET_NAME = /auth|key|token|secret|passw|cookie|session|signature|credential/i
const SECRET_VALUE = /^(bearer|basic|token) |[\w+/=-]{24}/i

/** Reads each `--header 'NAME: VALUE'`. No message quotes a value, which may be a secret. */
export function parseHeaders(written: readonly string[]): Headers {
  const headers = new Map<string, [string, string]>()
  for (const text of written) {
    const [, name, value = ''] = HEADER.exec(text) ?? []
    if (name === undefined) throw mistake("must be 'NAME: VALUE' on one line, such as 'X-API-Key: {credential}'.")
    if (/^(bearer|basic|token)?$/i.test(value)) {
      throw mistake(`gives ${name} no value. Put it in single quotes, so that the shell leaves \${NAME} as it is.`)
    }
    if (/[^\t\x20-\x7e]/.test(value)) throw mistake(`gives ${name} a character that is not printable ASCII.`)
    if (FRAMING.test(name)) throw mistake(`gives ${name}, which Lintel writes itself.`)
    if (headers.has(name.toLowerCase())) throw mistake(`gives ${name} twice. Keep one.`)
    const unknown = placeholdersIn(value).find((one) => !isCallerValue(one))
    if (unknown !== undefined) {
      const known = CALLER_VALUES.map((one) => `{${one}}`).join(', ')
      throw mistake(`gives ${name} the unknown placeholder {${unknown}}. Use \${VARIABLE}, or one of ${known}.`)
    }
    headers.set(name.toLowerCase(), [name, value])
  }
  return Object.fromEntries(headers.values())
}

const mistake = (problem: string): LintelError => new LintelError('setup', `--header ${problem}`)

export const tellCallersApart = (templates: readonly string[]): boolean =>
  templates.flatMap(placeholdersIn).some(namesTheCaller)

/** The names of the headers that seem to spell out a secret. */
export function literalSecrets(headers: Headers): string[] {
  const isSecret = ([name, value]: [string, string]): boolean =>
    piecesOfTemplate(value).every((piece) => 'text' in piece) && (SECRET_NAME.test(name) || SECRET_VALUE.test(value))
  return Object.entries(headers)
    .filter(isSecret)
    .map(([name]) => name)
}

/** A header replaces one of the same name, however that is spelt. */
export function withHeaders(base: Headers, given: Headers): Headers {
  const spelt = (name: string): string =>
    Object.keys(base).find((one) => one.toLowerCase() === name.toLowerCase()) ?? name
  return { ...base, ...Object.fromEntries(Object.entries(given).map(([name, value]) => [spelt(name), value])) }
}
