import { type Item, parseDictionary, parseList } from 'structured-headers'
import { type Limit, limitOf } from '../config/limit.js'
import type { Reply } from '../wire/http.js'

/** What is left of an advertised limit, and the milliseconds until it is whole again. */
export interface Standing {
  remaining?: number
  resetMs?: number
}

function parsed<T>(parse: (text: string) => T, header: string | string[] | undefined): T | undefined {
  try {
    return header ? parse(String(header)) : undefined
  } catch {
    return undefined
  }
}

const countOf = (value: unknown): number | undefined =>
  value !== undefined && Number.isSafeInteger(Number(value)) && Number(value) >= 0 ? Number(value) : undefined

/** The limits of a RateLimit-Policy header, as `100;w=60` or as later drafts have it, `"name";q=100;w=60`. */
export function limitsAdvertisedIn({ headers }: Reply): Limit[] {
  const policies = (parsed(parseList, headers['ratelimit-policy']) ?? []) as Item[]
  return policies.flatMap(([value, parameters]) => {
    const [max, seconds] = [countOf(parameters.get('q') ?? value), countOf(parameters.get('w'))]
    if (!max || !seconds || String(parameters.get('qu') ?? 'requests') !== 'requests') return []
    // The header does not say whose requests count, so the kit takes them all to.
    const limit = { counts: 'requests', per: 'ip', max, window: `${seconds}s`, refusal: 'http' } as const
    const burst = countOf(parameters.get('lintel-burst'))
    const bucket = burst ? ({ algorithm: 'bucket', burst } as const) : {}
    return [{ ...limitOf(`${max}-in-${seconds}s`, { ...limit, ...bucket }), isAdvertised: true }]
  })
}

/** From `RateLimit: "name";r=9;t=60`, `RateLimit: remaining=9, reset=60`, or a header for each. */
export function standingIn({ headers }: Reply): Standing {
  const parameters = parsed(parseList, headers.ratelimit)?.[0]?.[1]
  const fields = parsed(parseDictionary, headers.ratelimit)
  const read = (short: string, long: string): number | undefined =>
    countOf(parameters?.get(short) ?? fields?.get(long)?.[0] ?? headers[`ratelimit-${long}`])
  const reset = read('t', 'reset')
  return { remaining: read('r', 'remaining'), resetMs: reset === undefined ? undefined : reset * 1000 }
}
