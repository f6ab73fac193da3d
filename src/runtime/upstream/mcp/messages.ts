import { createParser } from 'eventsource-parser'
import { isObject, type JsonObject } from '../../../definition/json.js'
import { type Incoming, readAll } from '../transport.js'

/** Where a stream can be taken up again, and when. */
export interface Bookmark {
  eventId?: string
  waitMs?: number
}

export interface RpcError {
  code: number
  message: string
}

export const INVALID_PARAMS = -32602
export const METHOD_NOT_FOUND = -32601
export const HEADER_MISMATCH = -32020
export const MISSING_CAPABILITY = -32021

export function parsed(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

const messagesOf = (text: string): JsonObject[] => [parsed(text)].flat().filter(isObject)

export const isStream = ({ headers }: Incoming): boolean => /^text\/event-stream/i.test(headers['content-type'] ?? '')

/** What is no message, such as the empty event that opens a stream, is passed over. */
export async function* messagesIn(reply: Incoming, bookmark: Bookmark = {}): AsyncGenerator<JsonObject> {
  const decoder = new TextDecoder()
  if (!isStream(reply)) return yield* messagesOf(decoder.decode(await readAll(reply)))

  const events: string[] = []
  const parser = createParser({
    onEvent({ event = 'message', id, data }) {
      bookmark.eventId = id ?? bookmark.eventId
      if (event === 'message') events.push(data)
    },
    onRetry(waitMs) {
      bookmark.waitMs = waitMs
    },
  })
  for await (const chunk of reply.body) {
    parser.feed(decoder.decode(chunk, { stream: true }))
    yield* events.splice(0).flatMap(messagesOf)
  }
  // Some servers end the stream without the blank line that ends its last event.
  const { eventId } = bookmark
  parser.feed('\n\n')
  bookmark.eventId = eventId
  yield* events.flatMap(messagesOf)
}

/** An error without an id can only be about the request on whose reply it came. */
export function answers(message: JsonObject, id: number): boolean {
  if ('method' in message) return false
  return message.id == null ? isObject(message.error) : String(message.id) === String(id)
}

export function errorIn(message: unknown): RpcError | undefined {
  if (!isObject(message) || !isObject(message.error) || typeof message.error.code !== 'number') return undefined
  const { code, message: text } = message.error
  return { code, message: typeof text === 'string' ? text : `Error ${code}` }
}

/** Lintel declares no capability, so all but a ping is turned down, which lets the server go on. */
export function answerTo({ id, method }: JsonObject): JsonObject {
  if (method === 'ping') return { id, result: {} }
  return { id, error: { code: METHOD_NOT_FOUND, message: 'This client offers no sampling, elicitation or roots.' } }
}
