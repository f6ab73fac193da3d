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
  rate_limited: ({ window, period }) => window !== undefined || period === 'minute',
  quota_exceeded: ({ period }) => period !== undefined && period !== 'minute',
  batch_over_limit: ({ counts, refusal }) => counts === 'calls' && refusal === 'http',
  not_in_plan: ({ max }) => (isObject(max) ? Object.values(max) : [max]).includes(0),
  too_many_running: ({ counts }) => counts === 'running',
  spending_limit: ({ counts }) => counts === 'credits',
}

/** The phrases that follow the sentences of only some limits. */
export const LIMIT_PHRASES: Record<string, (limit: JsonObject) => boolean> = {
  burst: ({ burst }) => burst !== undefined,
  upgrade: ({ upgradeUrl }) => upgradeUrl !== undefined,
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
  if (!isObject(valueAt(after, ['sentences']))) return contract
  const limits = Object.values(valueAt(after, ['limits']) ?? {}).filter(isObject)
  for (const [section, texts] of Object.entries({ sentences: LIMIT_CODES, phrases: LIMIT_PHRASES })) {
    for (const [name, gives] of Object.entries(texts)) {
      const isLacking = valueAt(after, [section, name]) === undefined && limits.some(gives)
      if (isLacking) contract = withValue(contract, [section, name], ANY_SENTENCE)
    }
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
