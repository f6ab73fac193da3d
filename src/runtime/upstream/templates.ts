import { type CallerValue, piecesOfTemplate, type Template } from '../../definition/upstreams.js'
import { type Caller, UpstreamFailure } from './answer.js'

export type Environment = Record<string, string | undefined>

/** A template whose variables have been read. `fill` gives each placeholder's text. */
export type Filler = (fill: (placeholder: string) => string) => string

const VALUES: Record<CallerValue, (caller: Caller) => string | null> = {
  credential: ({ credential }) => credential,
  'account.id': ({ account }) => account.id,
  'account.externalId': ({ account }) => account.externalId,
  'account.name': ({ account }) => account.name,
  'account.plan': ({ account }) => account.plan,
  user: ({ user }) => user,
  'key.id': ({ key }) => key.id,
  requestId: ({ requestId }) => requestId,
}
const KNOWN_OF_ANYONE = ['account.plan', 'requestId']

/** HTTP trims a header's value, so " acme" would pass for another account. */
const CANNOT_BE_SENT = /^\s|\s$|[\p{Cc}\p{Cs}]/u

export const variableIn = (environment: Environment, name: string): string => environment[name]?.trim() ?? ''

/** A variable's value is text: braces in it are no placeholders. */
export function fillerOf(
  template: Template,
  environment: Environment,
  encodeVariable = (text: string) => text,
): Filler {
  const parts = piecesOfTemplate(template).map((piece) => {
    if ('placeholder' in piece) return piece
    return 'text' in piece ? piece.text : encodeVariable(variableIn(environment, piece.variable))
  })
  return (fill) => parts.map((part) => (typeof part === 'string' ? part : fill(part.placeholder))).join('')
}

/** Throws if the caller has none, since a request without it could be answered as somebody else's. */
export function valueOfCaller(caller: Caller, placeholder: string): string {
  const isKnown = !caller.anonymous || KNOWN_OF_ANYONE.includes(placeholder)
  const value = isKnown && VALUES[placeholder as CallerValue](caller)
  if (value && !CANNOT_BE_SENT.test(value)) return value
  throw new UpstreamFailure({ kind: 'unnamed-caller', value: placeholder })
}

/** Some servers decode `%2F`, or drop what follows `;`, before they resolve dots. */
export const leavesItsSegment = (text: string): boolean => /(^|[/\\])\.\.?(;[^/\\]*)?([/\\]|$)/.test(text)

export function valueOfCallerInUrl(caller: Caller, placeholder: string): string {
  const value = valueOfCaller(caller, placeholder)
  if (leavesItsSegment(value)) throw new UpstreamFailure({ kind: 'unnamed-caller', value: placeholder })
  return encodeURIComponent(value)
}

/** Node writes a header's characters as single bytes, so this sends UTF-8. */
export const asHeaderBytes = (text: string): string => Buffer.from(text).toString('latin1')
