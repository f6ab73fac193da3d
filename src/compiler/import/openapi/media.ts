import { isJsonType } from '../../../definition/upstreams.js'
import type { JsonObject } from '../../json.js'
import { asForeign, type Foreign, type Level } from '../schema/level.js'
import type { ApiDocument } from './document.js'

/** One entry of a body's or a reply's `content`. */
export interface Media {
  /** In lower case and without parameters. */
  type: string
  /** With them. */
  written: string
  schema: Foreign
  entry: JsonObject
}

export const PLAIN_JSON = 'application/json'

export function mediaIn(holder: JsonObject): Media[] {
  return Object.entries(asForeign(holder.content)).map(([written, value]) => {
    const entry = asForeign(value)
    return {
      type: written
        .replace(/[;,].*/s, '')
        .trim()
        .toLowerCase(),
      written,
      schema: asForeign(entry.schema),
      entry,
    }
  })
}

/** Plain JSON, or else another kind of it, or else a range that takes it. */
export function jsonAmong(media: readonly Media[]): Media | undefined {
  return (
    media.find(({ type }) => type === PLAIN_JSON) ??
    media.find(({ type }) => type.endsWith('merge-patch+json')) ??
    media.find(({ type }) => isJsonType(type)) ??
    media.find(({ type }) => type === '*/*' || type === 'application/*')
  )
}

/** The header's value where the type alone would not do, as for `application/json; version=2`. */
export function withParameters({ written, type }: Media): string | undefined {
  return /^[\w.+/ ;="-]+$/.test(written) && /;\s*(?!charset)\w/i.test(written) && isJsonType(type) ? written : undefined
}

export const isBinary = ({ facts }: Level): boolean =>
  facts.format === 'binary' || (facts.contentMediaType !== undefined && facts.contentEncoding === undefined)

/** The first example of a parameter or a media entry. */
export function exampleIn({ resolve }: ApiDocument, { example, examples }: JsonObject): unknown {
  const first = asForeign(Object.values(asForeign(examples))[0])
  return example ?? (typeof first.$ref === 'string' ? asForeign(resolve(first.$ref)?.target) : first).value
}
