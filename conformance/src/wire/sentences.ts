import type { Contract } from '../config/contract.js'
import { isObject, valueAt } from '../json.js'
import type { Reply } from './http.js'
import { isResponse, type Message } from './json-rpc.js'
import { answerIn, retryAfterOf, wordsOf } from './messages.js'

/** One no, of which a batch may hold several. */
export interface Refusal {
  reply: Reply
  id: Message['id']
  code: string | undefined
  words: string
}

const ESCAPES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' }
const FENCE = /<untrusted>([^<>]*)<\/untrusted>/g

export function fenced(text: string): string {
  return `<untrusted>${text.replace(/[&<>]/g, (character) => ESCAPES[character] as string)}</untrusted>`
}

export function withoutFencedText(text: string): string {
  return text.replace(FENCE, '')
}

function unfenced(text: string): string {
  return text.replace(FENCE, (_, inside: string) =>
    inside.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&'),
  )
}

/** A value of a text block, as structuredContent has it. */
export function withoutFences(value: unknown): unknown {
  if (typeof value === 'string') return value.match(FENCE)?.[0] === value ? unfenced(value) : value
  if (Array.isArray(value)) return value.map(withoutFences)
  if (!isObject(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, withoutFences(child)]))
}

/** What stands beside a refusal's sentence: its `code`, and perhaps `retryAfter`. */
export function detailIn(reply: Reply, id: Message['id'], name: string): unknown {
  const answer = answerIn(reply, id)
  return valueAt(answer, answer?.error ? ['error', 'data', name] : ['result', '_meta', 'lintel/error', name])
}

export function codeIn(reply: Reply, id?: Message['id']): string | undefined {
  const code = detailIn(reply, id, 'code')
  return typeof code === 'string' ? code : undefined
}

/** The seconds that a refusal says to wait, in its header or beside its code. */
export function waitToldBy(reply: Reply): number | undefined {
  const detail = detailIn(reply, undefined, 'retryAfter')
  return retryAfterOf(reply) ?? (typeof detail === 'number' ? detail : undefined)
}

export function refusalsIn(reply: Reply): Refusal[] {
  const refusing = reply.messages.filter((message) => isResponse(message) && (message.error || message.result?.isError))
  const ids = reply.status === 200 ? refusing.map(({ id }) => id) : [undefined]
  return ids.map((id) => ({ reply, id, code: codeIn(reply, id), words: wordsOf(reply, id) }))
}

export function sentenceFor({ sentences, errors }: Contract, code: string | undefined): string | undefined {
  if (code === undefined) return undefined
  return (valueAt(sentences, [code]) ?? valueAt(errors, [code])) as string | undefined
}

/** Whether the words are the whole sentence. A placeholder stands for its entry in `values`, or else for any text. */
export function saysExactly(words: string, sentence: string, values: Record<string, string> = {}): boolean {
  const pieces = ['']
  for (const [index, part] of sentence.split(/\{([A-Za-z]\w*)\}/).entries()) {
    const known = index % 2 === 0 ? part : (valueAt(values, [part]) as string | undefined)
    if (known === undefined) pieces.push('')
    else pieces[pieces.length - 1] += known
  }
  const text = unfenced(words)
  const [first = '', ...middle] = pieces
  const last = middle.pop()
  if (last === undefined) return text === first
  let from = first.length
  for (const piece of middle) {
    const at = text.indexOf(piece, from)
    if (at < 0) return false
    from = at + piece.length
  }
  return text.startsWith(first) && text.slice(from).endsWith(last)
}

const CODES_OF_LIMITS = [
  'rate_limited',
  'quota_exceeded',
  'batch_over_limit',
  'not_in_plan',
  'too_many_running',
  'spending_limit',
]

/** As `saysExactly`, but the sentence of a limit may go on with the phrases for a burst and an upgrade. */
export function saysForCode({ phrases = {} }: Contract, words: string, code: string, sentence: string): boolean {
  const { burst, upgrade } = CODES_OF_LIMITS.includes(code) ? phrases : ({} as typeof phrases)
  const endings = [[], [burst], [upgrade], [burst, upgrade]].filter((ending) => ending.every(Boolean))
  return endings.some((ending) => saysExactly(words, [sentence, ...ending].join(' ')))
}

/** Whether the reply refuses with this code, as far as the contract lets the kit tell. Undefined where it does not. */
export function hasCode(contract: Contract, reply: Reply, code: string): boolean | undefined {
  if (contract.errorCodes) return codeIn(reply) === code
  const sentence = sentenceFor(contract, code)
  return sentence === undefined ? undefined : saysForCode(contract, wordsOf(reply), code, sentence)
}
