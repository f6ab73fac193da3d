import { isObject, type JsonObject } from '../../../definition/json.js'
import type { Placement, RestCall } from '../../../definition/upstreams.js'
import type { Address } from '../address.js'
import { type Caller, UpstreamFailure } from '../answer.js'
import {
  asHeaderBytes,
  type Environment,
  type Filler,
  fillerOf,
  leavesItsSegment,
  valueOfCaller,
  valueOfCallerInUrl,
} from '../templates.js'
import { bodyOf, type Placed } from './body.js'
import { inOneText, inPairs, type Pair } from './styles.js'

export interface Request {
  target: string
  headers: Record<string, string>
  body: string | Uint8Array | undefined
}

const ACCEPT = 'application/json, */*;q=0.8'

function refuse({ field }: Placement, phrase: 'unsafeSegment' | 'unsafeHeader' | 'unsafeKey'): never {
  throw new UpstreamFailure({ kind: 'unsafe-argument', field, phrase })
}

/** Servers differ in what they take for one name: `Org`, `org[]` and ` org` may all be `org`. */
const stemOf = (name: string): string => name.replace(/\[.*/s, '').trim().toLowerCase().replace(/[. ]/g, '_')

/** A caller chooses the keys of a free map, and must not thereby repeat a parameter that the spec fixes. */
function assertNoneFixed(names: string[], fixed: string[], placement: Placement): void {
  const isTaken = (name: string): boolean =>
    fixed.some((one) => (one.includes('[') && name.includes('[') ? one === name : stemOf(one) === stemOf(name)))
  if (placement.value === undefined && names.some(isTaken)) refuse(placement, 'unsafeKey')
}

const encoded = ({ placement, value }: Placed): string => inOneText(value, placement, encodeURIComponent)

function segmentOf({ placement, value }: Placed): string {
  const text = encoded({ placement, value })
  const parts = isObject(value) ? Object.entries(value).flat() : [value].flat()
  const isUnsafe = text === '' || [decodeURIComponent(text), ...parts].some((part) => leavesItsSegment(String(part)))
  return isUnsafe ? refuse(placement, 'unsafeSegment') : text
}

function headerOf({ placement, value }: Placed): Pair {
  const text = inOneText(value, placement, String)
  if (placement.value === undefined && /[^ -~]/.test(text)) refuse(placement, 'unsafeHeader')
  return [placement.name.toLowerCase(), asHeaderBytes(text)]
}

/** Many servers decode no cookie, and these characters of tokens and addresses are legal in one. */
const asCookieValue = (encoded: string): string =>
  encoded.replace(/%(2B|2F|3A|3D|40)/g, (one) => decodeURIComponent(one))

/** `given` is what the spec fixes already, as `name=value` texts. */
function withPairs(given: string[], placed: Placed[], finish: (encoded: string) => string = String): string[] {
  const fixed = [
    ...new URLSearchParams(given.join('&')).keys(),
    ...placed.filter(({ placement }) => placement.value !== undefined).map(({ placement }) => placement.name),
  ]
  const added = placed.flatMap(({ placement, value }) => {
    const pairs = inPairs(value, placement, encodeURIComponent)
    assertNoneFixed(
      pairs.map(([name]) => decodeURIComponent(name)),
      fixed,
      placement,
    )
    return pairs.map(([name, text]) => `${name}=${finish(text)}`)
  })
  return [...given, ...added].filter((pair) => pair !== '')
}

/** Writes one tool's requests. Each argument stays within its segment or parameter. */
export class RequestWriter {
  private readonly path: Filler
  private readonly query: Filler
  private readonly values: Map<Placement, Filler>
  private readonly placedFields: Set<string>
  /** Whether an input could go in the body. It is then sent even if it is empty. */
  private readonly hasBody: boolean

  constructor(
    private readonly call: RestCall,
    declaredFields: readonly string[],
    environment: Environment,
  ) {
    const [path = '', ...query] = call.path.replace(/[^!-~]+/g, encodeURIComponent).split('?')
    this.path = fillerOf(path, environment, encodeURIComponent)
    this.query = fillerOf(query.join('?'), environment, encodeURIComponent)
    this.values = new Map(
      call.placements.flatMap((one) => (one.value === undefined ? [] : [[one, fillerOf(one.value, environment)]])),
    )
    this.placedFields = new Set(call.placements.filter(({ value }) => value === undefined).map(({ field }) => field))
    this.hasBody =
      call.othersIn === 'body' &&
      (call.placements.some((one) => one.in === 'body') || declaredFields.some((one) => !this.placedFields.has(one)))
  }

  async write(input: JsonObject, caller: Caller, { url, headers: fixedHeaders }: Address): Promise<Request> {
    const placed = this.place(input, caller)
    const at = (place: Placement['in']): Placed[] =>
      placed.filter(({ placement, value }) => placement.in === place && (value !== null || place.endsWith('body')))

    const filling =
      (write: (placed: Placed) => string) =>
      (placeholder: string): string => {
        const placement = this.call.placements.find((one) => one.in === 'path' && one.name === placeholder)
        if (!placement) return valueOfCallerInUrl(caller, placeholder)
        return write({ placement, value: placed.find((one) => one.placement === placement)?.value ?? '' })
      }
    const path = url.pathname.replace(/\/+$/, '') + this.path(filling(segmentOf))
    const query = withPairs([url.search.slice(1), this.query(filling(encoded))], at('query'))
    const cookies = withPairs(fixedHeaders.cookie?.split(/; */) ?? [], at('cookie'), asCookieValue)

    const fields = at('body')
    const fixed = fields.filter(({ placement }) => placement.value !== undefined).map(({ placement }) => placement.name)
    for (const { placement, value } of fields) {
      const isSpread = (placement.style !== undefined || placement.explode) && isObject(value)
      assertNoneFixed(
        isSpread ? inPairs(value, placement, String).map(([name]) => name) : [placement.name],
        fixed,
        placement,
      )
    }
    const [whole] = at('whole-body')
    const body =
      whole || fields.length > 0 || this.hasBody ? await bodyOf(this.call.contentType, whole ?? fields) : undefined

    const headers = {
      accept: ACCEPT,
      ...(body && { 'content-type': body.contentType }),
      ...fixedHeaders,
      ...Object.fromEntries(at('header').map(headerOf)),
      ...(cookies.length > 0 && { cookie: cookies.join('; ') }),
    }
    return { target: query.length > 0 ? `${path}?${query.join('&')}` : path, headers, body: body?.content }
  }

  private place(input: JsonObject, caller: Caller): Placed[] {
    const { placements, othersIn } = this.call
    const others = Object.keys(input)
      .filter((field) => !this.placedFields.has(field))
      .map((field): Placement => ({ field, name: field, in: othersIn }))
    return [...placements, ...others].flatMap((placement): Placed[] => {
      const fill = this.values.get(placement)
      if (fill) return [{ placement, value: fill((placeholder) => valueOfCaller(caller, placeholder)) }]
      if (!Object.hasOwn(input, placement.field)) return []
      const value = input[placement.field]
      return [{ placement, value: placement.encoding === 'json' ? JSON.stringify(value) : value }]
    })
  }
}
