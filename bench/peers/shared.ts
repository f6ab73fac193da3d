import { createServer, type IncomingMessage, type RequestListener } from 'node:http'

export const SERVER_INFO = { name: 'bench-peer', version: '1.0.0' }
export const LONGEST_TEXT = 1000

/** The same result as Lintel's echo gives. */
export function echo({ text }: { text: string }): {
  content: { type: 'text'; text: string }[]
  structuredContent: { text: string }
} {
  return { content: [{ type: 'text', text: JSON.stringify({ text }) }], structuredContent: { text } }
}

/** Straight from the Node stream, which is the fastest way. */
export function readJson(request: IncomingMessage): Promise<unknown> {
  return new Promise<string>((resolve, reject) => {
    const chunks: Buffer[] = []
    request.on('data', (chunk) => chunks.push(chunk))
    request.on('end', () => resolve(Buffer.concat(chunks).toString()))
    request.on('error', reject)
  }).then(JSON.parse)
}

export function listen(listener: RequestListener): void {
  createServer((request, response) => (request.url === '/mcp' ? listener(request, response) : response.end())).listen(
    Number(process.env.PORT),
    '127.0.0.1',
  )
  // The load generator hangs up in mid-request at the end of each round.
  process.on('unhandledRejection', () => {})
}
