import { randomUUID } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import { isDeeperThan, isObject } from '../../definition/json.js'
import { LintelError } from '../../store/errors.js'

/** What body parsers leave on a request. NestJS and Cloud Functions keep the bytes too. */
type ParsedRequest = IncomingMessage & { body?: unknown; rawBody?: unknown }

/** Deeper than any spec allows, and shallow enough to write out. */
const DEEPEST_WRITTEN = 500
const TOO_DEEP = '['.repeat(DEEPEST_WRITTEN) + ']'.repeat(DEEPEST_WRITTEN)

/** Its digits may not be the ones that were sent. One such as 6.02e23 has too few to have lost any. */
function mayBeRounded(value: number): boolean {
  if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return false
  return !Number.isFinite(value) || /\d{16}/.test(String(value).replace('.', ''))
}

/** A number that the host may have rounded is written as one that no check of arguments lets through. */
function asJson(value: unknown): string {
  if (isDeeperThan(value, DEEPEST_WRITTEN)) return TOO_DEEP
  const marker = randomUUID()
  const json = JSON.stringify(value, (_key, member) =>
    typeof member === 'number' && mayBeRounded(member) ? marker : member,
  )
  return json.replaceAll(`"${marker}"`, '1e999')
}

function asForm(fields: Record<string, unknown>): string {
  const pairs = Object.entries(fields).flatMap(([name, values]) =>
    [values].flat().flatMap((value): [string, string][] => (typeof value === 'string' ? [[name, value]] : [])),
  )
  return new URLSearchParams(pairs).toString()
}

export const bodyWasTaken = (): LintelError =>
  new LintelError(
    'setup',
    "The app read this request's body before Lintel could. Hand requests to Lintel before any body parser: " +
      'in Express above express.json(), in Fastify in an onRequest hook, and in Hono above any middleware that reads the body.',
  )

/** The body of a request that a host app's parser has read. With `exact`, only its very bytes will do. */
export function bodyReadByHost({ body, rawBody, headers }: ParsedRequest, exact: boolean): Buffer {
  const bytes = [rawBody, body].find((kept) => Buffer.isBuffer(kept))
  if (bytes) return bytes
  if (headers['content-length'] === '0') return Buffer.alloc(0)
  if (exact || body === undefined) throw bodyWasTaken()
  if (typeof body === 'string') return Buffer.from(body)
  const isForm = /^\s*application\/x-www-form-urlencoded/i.test(headers['content-type'] ?? '')
  return Buffer.from(isForm && isObject(body) ? asForm(body) : asJson(body))
}
