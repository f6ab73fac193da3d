// A generated contract's sentences have its http numbers filled in, and it has sentences only for the refusals that its
// limits can give. What an overlay makes of them is the server's to say, so those parts become placeholders.
import { isDeepStrictEqual } from 'node:util'
import { isObject, type JsonObject, valueAt, withValue } from '../json.js'
import { bytesOf } from './units.js'

export const SENTENCE_SECTIONS = ['sentences', 'errors']
export const ANY_SENTENCE = '{sentence}'
const QUANTITY = /\b(\d+)(?: ([KMG]iB|bytes?))?\b/g

/** The codes that only some limits give. */
export const LIMIT_CODES: Record<string, (limit: JsonObject) => boolean> = {
  rate_limited: ({ window }) => window !== undefined,
  quota_exceeded: ({ period }) => period !== undefined,
  batch_over_limit: ({ counts, refusal }) => counts === 'calls' && refusal === 'http',
}

export function withOpenSentences(before: unknown, after: unknown): unknown {
  if (isDeepStrictEqual(before, after)) return after
  let contract = after
  const opened = opener(before, after)
  for (const section of SENTENCE_SECTIONS) {
    for (const [code, sentence] of Object.entries(valueAt(after, [section]) ?? {})) {
      if (typeof sentence === 'string') contract = withValue(contract, [section, code], opened(sentence))
    }
  }
  const sentences = valueAt(after, ['sentences'])
  const limits = Object.values(valueAt(after, ['limits']) ?? {}).filter(isObject)
  for (const [code, gives] of Object.entries(LIMIT_CODES)) {
    const isLacking = isObject(sentences) && !(code in sentences) && limits.some(gives)
    if (isLacking) contract = withValue(contract, ['sentences', code], ANY_SENTENCE)
  }
  return contract
}

function opener(before: unknown, after: unknown): (sentence: string) => string {
  const numberIn = (contract: unknown, key: string): number =>
    bytesOf((valueAt(contract, ['http', key]) ?? Number.NaN) as string | number)
  const changed = ['maxBodyBytes', 'maxBatch', 'maxDepth'].filter(
    (key) => numberIn(before, key) !== numberIn(after, key),
  )
  return (sentence) =>
    sentence.replace(QUANTITY, (written, digits: string, unit: string | undefined) => {
      const amount = unit?.endsWith('iB') ? bytesOf(written) : Number(digits)
      const key = changed.find((key) => numberIn(before, key) === amount && (!unit || key === 'maxBodyBytes'))
      if (key === undefined) return written
      return unit ? '{maxBodySize}' : `{${key}}`
    })
}
