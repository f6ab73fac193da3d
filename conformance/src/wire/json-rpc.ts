import { isObject, type JsonObject, listOf, parseJson } from '../json.js'
export interface Message {
  jsonrpc?: string
  id?: string | number | null
  method?: string
  params?: JsonObject
  result?: JsonObject
  error?: { code?: number; message?: string; data?: unknown }
}

export function isResponse(message: Message): boolean {
  return 'result' in message || 'error' in message
}

export function messagesIn(text: string, stream: boolean): Message[] {
  const payloads = stream ? text.split(/\r\n\r\n|\n\n|\r\r/).map(dataOf) : [text]
  return payloads.flatMap((payload) => listOf(parseJson(payload))).filter(isObject)
}

function dataOf(event: string): string {
  const lines = event.split(/\r\n|\n|\r/).filter((line) => line.startsWith('data:'))
  return lines.map((line) => line.slice('data:'.length)).join('\n')
}
