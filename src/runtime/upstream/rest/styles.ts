// OpenAPI's parameter styles, which follow RFC 6570.
import { isObject } from '../../../definition/json.js'
import type { Placement } from '../../../definition/upstreams.js'

export type Pair = [name: string, value: string]
type Encode = (text: string) => string

const DELIMITERS: Partial<Record<NonNullable<Placement['style']>, string>> = {
  spaceDelimited: ' ',
  pipeDelimited: '|',
  tabDelimited: '\t',
}

/** No style says how to write a list or a map inside another, so that is JSON. */
export function textOf(value: unknown): string {
  if (value === null) return ''
  return typeof value === 'object' ? JSON.stringify(value) : String(value)
}

/** A list's items, or a map's keys and values in turn. */
function partsOf(value: unknown, encode: Encode): string[] {
  const parts = isObject(value) ? Object.entries(value).flat(1) : Array.isArray(value) ? value : [value]
  return parts.map((part) => encode(textOf(part)))
}

function assignments(map: object, encode: Encode): Pair[] {
  return Object.entries(map).map(([key, value]) => [encode(key), encode(textOf(value))])
}

/** For a path or a header. */
export function inOneText(
  value: unknown,
  { name, style = 'simple', explode = false }: Placement,
  encode: Encode,
): string {
  const isSpread = explode && isObject(value)
  const parts = isSpread ? assignments(value, encode).map((pair) => pair.join('=')) : partsOf(value, encode)
  if (style === 'label') return `.${parts.join(explode ? '.' : ',')}`
  if (style !== 'matrix') return parts.join(encode(DELIMITERS[style] ?? '') || ',')
  if (isSpread) return `;${parts.join(';')}`
  return (explode ? parts : [parts.join(',')]).map((part) => `;${encode(name)}${part && `=${part}`}`).join('')
}

function inBrackets(name: string, value: unknown, encode: Encode): Pair[] {
  if (typeof value !== 'object' || value === null) return [[encode(name), encode(textOf(value))]]
  return Object.entries(value).flatMap(([key, member]) => inBrackets(`${name}[${key}]`, member, encode))
}

/** For a query, cookies or a form. */
export function inPairs(value: unknown, { name, style = 'form', explode }: Placement, encode: Encode): Pair[] {
  if (style === 'deepObject') return inBrackets(name, value, encode)
  const isExploded = explode ?? style === 'form'
  if (isExploded && isObject(value)) return assignments(value, encode)
  const parts = partsOf(value, encode)
  if (isExploded || parts.length === 0) return parts.map((part) => [encode(name), part])
  return [[encode(name), inOneText(value, { name, style, field: name, in: 'query' }, encode)]]
}
