import { filterEntries, isObject, type JsonObject, mapValues } from '../../json.js'
import { METHODS } from '../../upstreams.js'
import { asForeign, listOf } from '../schema/level.js'
import type { Operation, Skipped } from '../source.js'
import { type ApiDocument, followed, Unservable } from './document.js'
import { upgraded } from './swagger.js'

export interface ApiOperation extends Operation {
  /** The document's own objects. */
  item: JsonObject
  written: JsonObject
}

/** What an operation takes and gives, in the words of OpenAPI 3 and with references followed. */
export interface Exchange {
  parameters: JsonObject[]
  body?: JsonObject
  /** Only those that mean success. */
  responses: Record<string, JsonObject>
}

const OTHER_METHODS = ['TRACE', 'CONNECT', 'QUERY']

export function operationsOf(document: ApiDocument): { operations: ApiOperation[]; unreadable: Skipped[] } {
  const operations: ApiOperation[] = []
  const unreadable: Skipped[] = []
  const read = (value: unknown, operation: Operation): JsonObject | undefined => {
    try {
      return followed(document, value)
    } catch (error) {
      if (!(error instanceof Unservable)) throw error
      unreadable.push({ ...operation, reason: error.message })
      return undefined
    }
  }
  const paths = { ...asForeign(document.root.paths), ...asForeign(document.root['x-ms-paths']) }
  for (const [path, value] of Object.entries(paths).filter(([key]) => !key.startsWith('x-'))) {
    const item = read(value, { method: '*', path }) ?? {}
    for (const [key, operation] of Object.entries(item)) {
      const method = key.toUpperCase()
      if (![...METHODS, ...OTHER_METHODS].includes(method) || !isObject(operation)) continue
      const written = read(operation, { method, path })
      if (written) operations.push({ method, path, item, written })
    }
  }
  return { operations, unreadable }
}

export function exchangeOf(document: ApiDocument, { method, item, written }: ApiOperation): Exchange {
  if (!METHODS.includes(method)) throw new Unservable(`Lintel does not send ${method} requests.`)
  const listed = [...listOf(item.parameters), ...listOf(written.parameters)].map((one) => followed(document, one))
  const slotOf = (one: JsonObject): string =>
    `${one.in} ${one.in === 'header' ? String(one.name).toLowerCase() : one.name}`
  const parameters = [...new Map(listed.map((one) => [slotOf(one), one])).values()]

  const all = asForeign(written.responses)
  // Beside a stated success or redirect, `default` is an error.
  const hasSuccess = Object.keys(all).some((status) => /^[23]/.test(status))
  const successes = filterEntries(all, (_, status) => (hasSuccess ? status.startsWith('2') : status === 'default'))
  const responses = mapValues(successes, (response, status) => {
    try {
      // A lone `default` may be the error too, so it promises no shape.
      return status === 'default' ? {} : followed(document, response)
    } catch {
      return { content: { '*/*': {} } }
    }
  })
  if (document.isSwagger) return upgraded(document.root, written, parameters, responses)
  return { parameters, body: written.requestBody ? followed(document, written.requestBody) : undefined, responses }
}
