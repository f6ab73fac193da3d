import { placeholdersIn, templatesOf, type UpstreamRule, variablesIn } from '../../definition/upstreams.js'
import { LintelError } from '../../store/errors.js'
import type { Caller } from './answer.js'
import {
  asHeaderBytes,
  type Environment,
  type Filler,
  fillerOf,
  valueOfCaller,
  valueOfCallerInUrl,
  variableIn,
} from './templates.js'

/** Where one caller's requests go. Header names are in lower case. */
export interface Address {
  url: URL
  headers: Record<string, string>
}

export type AddressOf = (caller: Caller) => Address

export function assertVariablesSet(templates: readonly string[], upstream: string, environment: Environment): void {
  const names = [...new Set(templates.flatMap(variablesIn))]
  const unset = names.filter((name) => variableIn(environment, name) === '')
  if (unset.length > 0) {
    const fix = `Set ${unset.length > 1 ? 'them' : 'it'} in the environment or in .env.`
    throw new LintelError('setup', `The upstream "${upstream}" needs ${unset.join(' and ')}. ${fix}`)
  }
  const broken = names.find((name) => /\p{Cc}/u.test(variableIn(environment, name)))
  if (broken) throw new LintelError('setup', `${broken} holds a line break or another control character. Remove it.`)
}

/** The value is not quoted, since it may hold a password. */
function assertHttpUrl(url: Filler, { url: template }: UpstreamRule, upstream: string): void {
  const sample = url(() => 'caller')
  if (URL.canParse(sample) && /^https?:\/\//i.test(sample)) return
  const source = variablesIn(template).join(' and ') || 'the spec'
  const problem = `The address of the upstream "${upstream}", from ${source}, is not a URL`
  throw new LintelError('setup', `${problem} that begins with http:// or https://.`)
}

/** Reads the environment now, and throws if something is missing there. */
export function addressOf(upstream: string, rule: UpstreamRule, environment: Environment): AddressOf {
  assertVariablesSet(templatesOf(rule), upstream, environment)
  const fillers = (templates: Record<string, string>): [string, Filler][] =>
    Object.entries(templates).map(([name, template]) => [name, fillerOf(template, environment)])
  const [base, headers, query] = [fillerOf(rule.url, environment), fillers(rule.headers), fillers(rule.query)]
  assertHttpUrl(base, rule, upstream)

  function urlFor(caller: Caller): URL {
    const url = new URL(base((placeholder) => valueOfCallerInUrl(caller, placeholder)))
    for (const [name, fill] of query)
      url.searchParams.append(
        name,
        fill((one) => valueOfCaller(caller, one)),
      )
    return url
  }
  const isFixed = [rule.url, ...Object.values(rule.query)].flatMap(placeholdersIn).length === 0
  let fixed: URL | undefined

  return (caller) => {
    const value = (placeholder: string): string => valueOfCaller(caller, placeholder)
    if (isFixed) fixed ??= urlFor(caller)
    return {
      url: fixed ?? urlFor(caller),
      headers: Object.fromEntries(headers.map(([name, fill]) => [name.toLowerCase(), asHeaderBytes(fill(value))])),
    }
  }
}
