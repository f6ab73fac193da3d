// Reads a request's JSON within the contract's bounds.
import type { IncomingMessage } from 'node:http'
import type { Contract } from './contract.js'
import { Refusal } from './refusal.js'

const BODY_TIMEOUT_MS = 10_000

function readBytes(request: IncomingMessage, most: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = []
    let size = 0
    const timer = setTimeout(() => reject(new Refusal('body_timeout')), BODY_TIMEOUT_MS).unref()
    // The excess is read and dropped, since a client that is cut off while it sends may miss the 413.
    request.on('data', (chunk: Buffer) => {
      size += chunk.length
      if (size > most) reject(new Refusal('body_too_large'))
      else chunks.push(chunk)
    })
    request.on('end', () => {
      clearTimeout(timer)
      resolve(Buffer.concat(chunks))
    })
  })
}

function nestsDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false
  return levels === 0 || Object.values(value).some((item) => nestsDeeper(item, levels - 1))
}

export async function readJson(request: IncomingMessage, { http }: Contract): Promise<unknown> {
  const bytes = await readBytes(request, http.maxBodyBytes)
  let body: unknown
  try {
    body = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes))
  } catch {
    throw new Refusal('malformed_json')
  }
  if (nestsDeeper(body, http.maxDepth)) throw new Refusal('too_deep')
  return body
}
