// Where the import itself sends its requests, and with which headers.
import { join } from 'node:path'
import { CALLER_VALUES, isCallerValue, placeholdersIn, variablesIn } from '../../../definition/upstreams.js'
import type { Address } from '../../../runtime/upstream/address.js'
import { asHeaderBytes, type Environment, fillerOf, variableIn } from '../../../runtime/upstream/templates.js'
import { LintelError } from '../../../store/errors.js'
import { isObject } from '../../json.js'
import { type Headers, withHeaders } from '../headers.js'
import { SpecFiles } from '../spec-files.js'
import { entriesOf, type ImportOptions } from '../target.js'

export interface McpImportOptions extends ImportOptions {
  /** Each `--as NAME=VALUE`: what a placeholder stands for while the tools are listed. */
  as?: readonly string[]
  environment: Environment
}

export interface ListingAddress extends Address {
  /** The headers that are not sent, each with a placeholder that has no value. */
  leftOut: { header: string; placeholder: string }[]
}

const mistake = (problem: string): LintelError => new LintelError('setup', problem)

/** No message quotes a value, which may be a secret. */
function withVariables(
  template: string,
  what: string,
  environment: Environment,
  values = new Map<string, string>(),
): string {
  const unset = variablesIn(template).find((name) => variableIn(environment, name) === '')
  if (unset) throw mistake(`${what} needs ${unset} to list the tools. Set it in the environment or in .env.`)
  const text = fillerOf(template, environment)((placeholder) => values.get(placeholder) ?? `{${placeholder}}`)
  if (/\p{Cc}/u.test(text)) throw mistake(`${what} holds a line break or another control character. Remove it.`)
  return text
}

function callerValues({ as = [], environment }: McpImportOptions): Map<string, string> {
  const entries = as.map((written): [string, string] => {
    const [, name = '', value] = /^\{?([\w.]+)\}?=(.+)$/s.exec(written) ?? []
    if (value && isCallerValue(name)) return [name, withVariables(value, `--as ${name}`, environment)]
    throw mistake(`--as must be NAME=VALUE, where NAME is one of ${CALLER_VALUES.join(', ')}.`)
  })
  return new Map(entries)
}

/** A spec's headers may hold secrets, so they go only to the server that they were written for. */
function headersInSpec(url: URL, { root, service, check, environment }: McpImportOptions): Headers {
  const { data } = new SpecFiles(join(root, 'spec', service))
  const servers = Object.values(entriesOf(data, 'upstreams')).filter(({ mcp }) => typeof mcp === 'string')
  const addressOf = ({ mcp }: Record<string, unknown>): string => fillerOf(mcp as string, environment)(() => '')
  const same = servers.find((one) => URL.canParse(addressOf(one)) && new URL(addressOf(one)).href === url.href)
  // To check a spec against an address is to say that it is that of the spec's server.
  const { headers } = same ?? (check && servers.length === 1 ? servers[0] : undefined) ?? {}
  return isObject(headers) ? Object.fromEntries(Object.entries(headers).map(([name, one]) => [name, String(one)])) : {}
}

export function listingAddress(written: string, options: McpImportOptions): ListingAddress {
  const { environment } = options
  const text = withVariables(written.trim(), 'The address', environment)
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) {
    throw mistake('The address must be the URL of a Streamable HTTP endpoint, such as http://localhost:3001/mcp.')
  }
  const address: ListingAddress = { url: new URL(text), headers: {}, leftOut: [] }
  const values = new Map([['requestId', 'import'], ...callerValues(options)])
  for (const [header, template] of Object.entries(withHeaders(headersInSpec(address.url, options), options.headers))) {
    const placeholder = placeholdersIn(template).find((one) => !values.has(one))
    if (placeholder) address.leftOut.push({ header, placeholder })
    else
      address.headers[header.toLowerCase()] = asHeaderBytes(
        withVariables(template, `The header ${header}`, environment, values),
      )
  }
  return address
}

/** What to say where a header was left out. */
export function adviceOn({ leftOut }: ListingAddress): string | undefined {
  if (leftOut.length === 0) return undefined
  const headers = leftOut.map(({ header }) => header).join(' and ')
  const flags = [...new Set(leftOut.map(({ placeholder }) => `--as '${placeholder}=VALUE'`))].join(' ')
  return `An import has no caller, so it did not send ${headers}. To list the tools as one, add ${flags}. The value is written nowhere.`
}
