import { isJsonType } from '../../../definition/upstreams.js'
import type { JsonObject } from '../../json.js'
import type { SchemaImporter } from '../schema/importer.js'
import { isOnly, typesAt } from '../schema/level.js'
import type { ImportedSpec } from '../source.js'
import { isBinary, jsonAmong, type Media, mediaIn, PLAIN_JSON, withParameters } from './media.js'

export interface Reply extends Pick<ImportedSpec, 'output' | 'replyAs'> {
  /** Where asking for plain JSON would not do. */
  accept?: string
}

/** Unless every success with a body is JSON of a known type, there is no output, and the reply passes as it is. */
export function replyOf(responses: Record<string, JsonObject>, importer: SchemaImporter): Reply {
  const offers = Object.entries(responses)
    .filter(([status]) => status !== '204')
    .map(([, response]) => mediaIn(response))
    .filter((media) => media.length > 0)
  const chosen = offers.map(jsonAmong).filter((media) => media !== undefined)
  const [first] = chosen
  if (!first || chosen.length < offers.length) return {}

  const accept = acceptFor(first)
  const { flattener } = importer
  const schema = flattener.join(
    'anyOf',
    chosen.map((media) => media.schema),
  )
  const level = flattener.levelOf(schema)
  const mayBeText = isOnly(level, 'string') && !isJsonType(first.type)
  if (!typesAt(level) || isBinary(level) || mayBeText) return { accept }
  if (isOnly(level, 'object')) return { accept, output: importer.root(schema, 'output') }
  const replyAs = isOnly(level, 'array') ? 'items' : 'value'
  return { accept, replyAs, output: importer.root({ properties: { [replyAs]: schema } }, 'output') }
}

function acceptFor(media: Media): string | undefined {
  const isSpecial = media.type !== PLAIN_JSON && isJsonType(media.type) && /^[\w.+/-]+$/.test(media.type)
  return withParameters(media) ?? (isSpecial ? media.type : undefined)
}
