import { isObject, type JsonObject, listOf, type Path, valueAt, withValue } from '../json.js'
import { readPackaged } from '../package-info.js'
import { compileFormat, type Mistake, Source } from './document.js'
import { withOpenSentences } from './open-sentences.js'
import { overlaidLimit } from './overlay-limit.js'
import { bytesOf, millisecondsOf } from './units.js'

type Fields = { properties: JsonObject }

const contractFormat = readPackaged<{ properties: { http: Fields }; $defs: { limit: Fields } }>(
  'schema/contract.schema.json',
)
const { maxBatch, maxDepth, accept, oauth, rateLimitHeaders } = contractFormat.properties.http.properties
/** How a deployment runs, which no contract promises. */
const SERVER_ONLY = ['maxInFlight', 'bodyTimeout', 'storeTimeout', 'outageRetry']
const DURATIONS = ['window', 'remember', 'retryAfter']
const DURATION = {
  type: 'string',
  pattern: '^[0-9]+(\\.[0-9]+)? ?(ms|s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?)$',
  title: 'a duration with its unit, such as 2s or 1m',
}
const SIZE = {
  type: ['integer', 'string'],
  minimum: 1,
  pattern: '^[0-9]+(\\.[0-9]+)? ?(B|KiB|MiB)$',
  title: 'a number of bytes, or a size such as 256 KiB',
}

function mapping(properties: JsonObject, additionalProperties: object | false = false): JsonObject {
  return { type: ['object', 'null'], properties, patternProperties: { '^x-': true }, additionalProperties }
}

// A limit's other values are checked as part of the contract, once the overlay is laid over it.
const anything = (keys: string[]): JsonObject => Object.fromEntries(keys.map((key) => [key, true]))
const limitKeys = anything(Object.keys(contractFormat.$defs.limit.properties))
const schema = mapping({
  $schema: true,
  lintel: { const: 1 },
  limits: mapping(
    {},
    { ...mapping({ ...limitKeys, window: DURATION, remember: DURATION, retryAfter: DURATION }), type: 'object' },
  ),
  http: mapping({ maxBodyBytes: SIZE, maxBatch, maxDepth, accept, oauth, rateLimitHeaders, ...anything(SERVER_ONLY) }),
})

export function readOverlay(file: string): Source {
  const overlay = Source.read(file)
  overlay.assertNone(overlay.mistakesBy(compileFormat(schema)))
  return overlay
}

/** The contract as a deployment with this overlay has it. Its text, and so its hash, stays that of the file. */
export function overlaid(contract: Source, overlay: Source): Source {
  overlay.assertNone([...unknownLimits(contract.value, overlay.value)])
  const plans = listOf(valueAt(contract.value, ['plans'])).map(String)
  let value = contract.value
  for (const [name, limit] of entriesAt(overlay.value, ['limits'])) {
    const base = valueAt(value, ['limits', name])
    const over = Object.fromEntries(entriesAt(limit, []).map(([key, field]) => [key, spelledPlainly(key, field)]))
    value = withValue(value, ['limits', name], overlaidLimit(isObject(base) ? base : undefined, over, plans))
  }
  for (const [key, setting] of entriesAt(overlay.value, ['http'])) {
    if (!SERVER_ONLY.includes(key)) value = withValue(value, ['http', key], spelledPlainly(key, setting))
  }
  return contract.changedBy(overlay, withOpenSentences(contract.value, value))
}

function* unknownLimits(contract: unknown, overlay: unknown): Generator<Mistake> {
  const names = entriesAt(contract, ['limits']).map(([name]) => name)
  for (const [name, limit] of entriesAt(overlay, ['limits'])) {
    if (names.includes(name) || valueAt(limit, ['counts'])) continue
    const message = `is not a limit of the contract, which has ${names.join(', ') || 'none'}. A new one needs counts, per and max.`
    yield { path: ['limits', name], message }
  }
}

function entriesAt(document: unknown, path: Path): [string, unknown][] {
  return Object.entries(valueAt(document, path) ?? {}).filter(([name]) => !name.startsWith('x-'))
}

/** A duration in seconds and a size in bytes, as a generated contract has them. Any other value is as it was. */
export function spelledPlainly(key: string, value: unknown): unknown {
  if (typeof value !== 'string') return value
  if (key === 'maxBodyBytes') return bytesOf(value) || value
  if (!DURATIONS.includes(key)) return value
  const milliseconds = millisecondsOf(value.replace(/(ms|[smhd])[a-z]*$/, '$1'))
  return milliseconds ? `${milliseconds / 1000}s` : value
}
