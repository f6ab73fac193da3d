// RateLimit-Policy and RateLimit, as draft-ietf-httpapi-ratelimit-headers defines them.
import { type Parameters, parseList } from 'structured-headers'
import type { Reply } from './http.js'

export interface Policy {
  name: string
  quota: number
  unit: string
  seconds?: number
  burst?: number
}

export interface State {
  name: string
  remaining: number
  /** Until there is more. */
  seconds?: number
  /** The names of all its parameters, known or not. */
  parameters: string[]
}

export interface RateLimitFields {
  policies: Policy[]
  states: State[]
}

/** Its message says what the draft asks for. */
export class InvalidField extends Error {}

function itemsOf(header: string, text: string | string[] | undefined): [string, Parameters][] {
  let items: ReturnType<typeof parseList>
  try {
    items = parseList(String(text ?? ''))
  } catch {
    throw new InvalidField(`${header} to be a structured list`)
  }
  if (items.length === 0) throw new InvalidField(`${header} with at least one item`)
  return items.map(([name, parameters]) => {
    if (typeof name !== 'string') throw new InvalidField(`each item of ${header} to be a name in quotes`)
    const isKeyed = (parameters.get('pk') ?? new ArrayBuffer(0)) instanceof ArrayBuffer
    if (!isKeyed) throw new InvalidField(`pk in ${header} to be a byte sequence`)
    return [name, parameters]
  })
}

function required(parameters: Parameters, key: string, least: number): number {
  const value = parameters.get(key)
  if (typeof value === 'number' && Number.isInteger(value) && value >= least) return value
  throw new InvalidField(`the parameter ${key}, as an integer of at least ${least}`)
}

const optional = (parameters: Parameters, key: string, least: number): number | undefined =>
  parameters.has(key) ? required(parameters, key, least) : undefined

function policyOf([name, parameters]: [string, Parameters]): Policy {
  const unit = parameters.get('qu') ?? 'requests'
  if (typeof unit !== 'string') throw new InvalidField('the parameter qu to be in quotes')
  const [quota, seconds] = [required(parameters, 'q', 0), optional(parameters, 'w', 1)]
  return { name, quota, unit, seconds, burst: optional(parameters, 'lintel-burst', 1) }
}

function stateOf([name, parameters]: [string, Parameters]): State {
  const [remaining, seconds] = [required(parameters, 'r', 0), optional(parameters, 't', 0)]
  return { name, remaining, seconds, parameters: [...parameters.keys()] }
}

export function hasRateLimitFields({ headers }: Reply): boolean {
  return headers.ratelimit !== undefined || headers['ratelimit-policy'] !== undefined
}

/** Both fields, or what is wrong with them. */
export function rateLimitFieldsOf({ headers }: Reply): RateLimitFields | InvalidField {
  try {
    const policies = itemsOf('RateLimit-Policy', headers['ratelimit-policy']).map(policyOf)
    const states = itemsOf('RateLimit', headers.ratelimit).map(stateOf)
    const stray = states.find((state) => !policies.some(({ name }) => name === state.name))
    return stray
      ? new InvalidField(`RateLimit-Policy to have "${stray.name}", as RateLimit does`)
      : { policies, states }
  } catch (error) {
    if (error instanceof InvalidField) return error
    throw error
  }
}
