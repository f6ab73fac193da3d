import { fill } from '../definition/fill.js'
import { mapValues, own } from './json.js'
import { builtInsOf, PHRASES } from './language.js'
import type { ErrorSpec, Spec } from './spec.js'
import { bytes, sizeInWords } from './units.js'

const PLACEHOLDER = /\{([A-Za-z][A-Za-z0-9_]*)\}/g
export const FILE_PLACEHOLDERS = ['maxFileSize', 'fileQuota']

export const placeholdersOf = (sentence: string): string[] => [
  ...new Set(Array.from(sentence.matchAll(PLACEHOLDER), ([, name]) => name as string)),
]

/** The placeholders whose values the spec fixes. */
export function fixedValues({ http, files }: Spec): Record<string, string | number> {
  return {
    maxBodyBytes: bytes(http.maxBodyBytes),
    maxBodySize: sizeInWords(bytes(http.maxBodyBytes)),
    maxBatch: http.maxBatch,
    maxDepth: http.maxDepth,
    ...(files && { maxFileSize: sizeInWords(bytes(files.maxBytes)), fileQuota: sizeInWords(bytes(files.quotaBytes)) }),
  }
}

/** A short wait helps only if a metered call gives back what it holds, or for a low balance if an allowance renews. */
function fixedRemedy(code: string, { credits, tools }: Spec): Record<string, string | undefined> {
  if (Object.values(tools).some(({ paid }) => paid?.metered)) return {}
  if (code === 'daily_limit') return { remedy: PHRASES['remedy.awaitTomorrow'] }
  return code === 'low_balance' && !credits?.allowance ? { remedy: PHRASES['remedy.addCredits'] } : {}
}

/** Every code, built-in and declared, in the spec's wording and with the numbers in force. */
export function resolveSentences(spec: Spec): Record<string, ErrorSpec> {
  const fixed = fixedValues(spec)
  const written: Record<string, ErrorSpec> = {
    ...mapValues(builtInsOf(spec), ({ sentence, when }, code) => ({
      sentence: own(spec.sentences, code) ?? sentence,
      when,
    })),
    ...mapValues(spec.errors, (error) => (typeof error === 'string' ? { sentence: error } : error)),
  }
  return mapValues(written, ({ sentence, when }, code) => ({
    sentence: fill(sentence.trim(), { ...fixed, ...fixedRemedy(code, spec) }),
    when: when && fill(when.trim(), fixed),
  }))
}
