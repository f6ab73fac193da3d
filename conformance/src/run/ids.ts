import type { IdSource } from '../config/contract.js'
import type { Id } from '../config/target.js'
import { guessIdPlace } from '../guess/id-place.js'
import { pathOf, valueAt, valuesAt } from '../json.js'
import { schemaAt, typeOf } from '../tools/schema.js'
import type { Tool } from '../tools/tool.js'
import type { Reply } from '../wire/http.js'
import type { Message } from '../wire/json-rpc.js'
import { outputOf, succeeded, wordsOf } from '../wire/messages.js'

interface Origin {
  resource: string
  source: IdSource
  tool: Tool
}

/** The place that the contract gives, or else the one that the kit finds in this reply. */
export function idPlaceIn(
  reply: Reply,
  { resource, source, tool }: Origin,
  id?: Message['id'],
): Omit<IdSource, 'tool'> {
  if (source.at ?? source.match) return source
  return guessIdPlace(outputOf(reply, id), wordsOf(reply, id), resource, tool.kind === 'reading') ?? {}
}

export function idIn(reply: Reply, origin: Origin, messageId?: Message['id']): Id | undefined {
  if (!succeeded(reply, messageId)) return undefined
  const { at, match } = idPlaceIn(reply, origin, messageId)
  if (match) return new RegExp(match).exec(wordsOf(reply, messageId))?.[1] || undefined
  const id = at && valueAt(outputOf(reply, messageId), pathOf(at))
  if (typeof id !== 'number') return typeof id === 'string' ? id : undefined
  if (Math.abs(id) <= Number.MAX_SAFE_INTEGER) return id
  // Parsing has rounded it, and a neighbour may round to the same.
  const [digits, ...rivals] = new Set(reply.text.match(/\d{16,}/g)?.filter((digits) => Number(digits) === id))
  return rivals.length === 0 ? digits : undefined
}

function wantsNumber(tool: Tool, pointer: string): boolean | undefined {
  const type = typeOf(schemaAt(tool.input, pathOf(pointer)))
  return type === 'string' ? false : type === 'integer' || type === 'number' || undefined
}

/** The id in the type that this input takes, since a sentence or a variable gives every id as a text. */
export function typedFor(tool: Tool, pointer: string, id: Id): Id {
  const wanted = wantsNumber(tool, pointer)
  if (wanted === false) return String(id)
  return wanted && /^\d+$/.test(String(id)) && Number.isSafeInteger(Number(id)) ? Number(id) : id
}

/** The ids of an input that must go out as numbers, and are too large to be held as one. */
export function numeralsIn(tool: Tool, input: unknown): string[] {
  return Object.keys(tool.ids)
    .filter((pointer) => wantsNumber(tool, pointer))
    .flatMap((pointer) => valuesAt(input, pointer))
    .filter((id): id is string => typeof id === 'string' && /^[1-9]\d{15,}$/.test(id))
}

export function isSameId(a: unknown, b: unknown): boolean {
  return String(a) === String(b)
}
