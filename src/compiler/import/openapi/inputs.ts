// What goes into a request: one input for each parameter, and for each field of the body.

import { HEADER_NAME, type Placement, piecesOfTemplate } from '../../../definition/upstreams.js'
import type { JsonObject } from '../../json.js'
import type { PlacementSpec } from '../../spec.js'
import type { Flattener } from '../schema/flatten.js'
import { asForeign, type Foreign, typesAt } from '../schema/level.js'
import { type ApiDocument, Unservable } from './document.js'
import { exampleIn, mediaIn } from './media.js'
import { schemaOfParameter } from './swagger.js'

export interface Input {
  /** Its `name` is the one that the API knows. */
  placement: PlacementSpec & { name: string }
  /** Left out for a fixed value. */
  schema?: Foreign
  isRequired?: boolean
  example?: unknown
  /** The example has it, although it is optional. */
  isShown?: boolean
}

const LISTS = ['spaceDelimited', 'pipeDelimited', 'tabDelimited']
/** Other than the usual one of each place. */
const STYLES: Record<string, unknown[]> = {
  path: ['label', 'matrix', ...LISTS],
  header: LISTS,
  cookie: [],
  query: ['deepObject', ...LISTS],
  body: ['deepObject', ...LISTS],
}

/** Only what differs from the defaults, and matters to a value of these types. */
export function styleFor(
  place: Placement['in'],
  { style, explode }: JsonObject,
  types: string[] | undefined,
): Pick<Placement, 'style' | 'explode'> {
  const hasParts = types?.some((type) => type === 'array' || type === 'object') ?? true
  const isKept = STYLES[place]?.includes(style) && (hasParts || style === 'label' || style === 'matrix')
  const usuallyExplodes = !isKept && place !== 'path' && place !== 'header'
  const differs = typeof explode === 'boolean' && explode !== usuallyExplodes && style !== 'deepObject'
  // In a form, a map with no style at all is sent as JSON.
  const isSpreadMap = place === 'body' && !isKept && types?.includes('object') && (style === 'form' || explode === true)
  return {
    ...((isKept || isSpreadMap) && { style: (isKept ? style : 'form') as Placement['style'] }),
    ...(hasParts && differs && { explode }),
  }
}

export function parameterInput(document: ApiDocument, parameter: JsonObject, flattener: Flattener): Input | undefined {
  const place = String(parameter.in) as Placement['in']
  const name = String(parameter.name ?? '')
  const isRequired = place === 'path' || parameter.required === true || parameter.required === 'true'
  if (name === '' || !['path', 'query', 'header', 'cookie'].includes(place)) return undefined
  if (place === 'header' && !HEADER_NAME.test(name)) {
    if (isRequired) throw new Unservable(`It needs a header called "${name}", which HTTP does not allow.`)
    return undefined
  }
  const [media] = mediaIn(parameter)
  const written = media?.schema ?? asForeign(schemaOfParameter(parameter))
  const level = flattener.levelOf(written)
  const [only, second] = level.values ?? []
  if (isRequired && place !== 'path' && second === undefined && isPlainText(only)) {
    return { placement: { in: place, name, value: String(only) } }
  }

  const types = typesAt(level)
  const { description, deprecated } = parameter
  const example = exampleIn(document, parameter)
  const notes = Object.entries({ description, deprecated, example }).filter(([, note]) => note != null && note !== '')
  const isUntyped = !types && !media && place !== 'query'
  const schema = {
    allOf: [written],
    ...(isUntyped && { type: 'string' }),
    ...Object.fromEntries(notes),
    readOnly: false,
  }
  const how = media?.type.includes('json') ? { encoding: 'json' as const } : styleFor(place, parameter, types)
  return { placement: { in: place, name, ...how }, schema, isRequired, example: example ?? level.facts.default }
}

/** In a fixed value, `${NAME}` would send the operator's environment, and `{credential}` the caller's key. */
function isPlainText(value: unknown): boolean {
  if (!['string', 'number', 'boolean'].includes(typeof value)) return false
  return /^[ -~]+$/.test(String(value)) && piecesOfTemplate(String(value)).every((piece) => 'text' in piece)
}
