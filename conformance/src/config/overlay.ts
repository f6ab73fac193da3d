import { isObject, type JsonObject, type Path, valueAt, withValue } from '../json.js'
import { readPackaged } from '../package-info.js'
import { compileFormat, type Mistake, Source } from './document.js'
import { COUNTINGS, type Counting } from './limit.js'
import { withOpenSentences } from './open-sentences.js'
import { bytesOf, millisecondsOf } from './units.js'

type Fields = { properties: JsonObject }

const contractFormat = readPackaged<{ properties: { http: Fields }; $defs: { limit: Fields } }>(
  'schema/contract.schema.json',
)
const { maxBatch, maxDepth, accept, oauth } = contractFormat.properties.http.properties
/** How a deployment runs, which no contract promises. */
const SERVER_ONLY = ['maxInFlight', 'bodyTimeout', 'storeTimeout', 'outageRetry']
const USUAL_MEMORY = '900s'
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
  limits: mapping({}, { ...mapping({ ...limitKeys, window: DURATION, remember: DURATION }), type: 'object' }),
  http: mapping({ maxBodyBytes: SIZE, maxBatch, maxDepth, accept, oauth, ...anything(SERVER_ONLY) }),
})

export function readOverlay(file: string): Source {
  const overlay = Source.read(file)
  overlay.assertNone(overlay.mistakesBy(compileFormat(schema)))
  return overlay
}

/** The contract as a deployment with this overlay has it. Its text, and so its hash, stays that of the file. */
export function overlaid(contract: Source, overlay: Source): Source {
  overlay.assertNone([...unknownLimits(contract.value, overlay.value)])
  let value = contract.value
  for (const [name, limit] of entriesAt(overlay.value, ['limits'])) {
    const base = valueAt(value, ['limits', name])
    value = withValue(value, ['limits', name], overlaidLimit(isObject(base) ? base : undefined, limit as JsonObject))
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

function overlaidLimit(base: JsonObject | undefined, written: JsonObject): JsonObject {
  const over = Object.fromEntries(entriesAt(written, []).map(([key, value]) => [key, spelledPlainly(key, value)]))
  const { window, period, algorithm, ...timeless } = base ?? {}
  const changesKind = 'window' in over ? window === undefined : 'period' in over && period === undefined
  const limit: JsonObject = { ...(changesKind ? timeless : base), ...over }
  if (isObject(base?.max) && isObject(over.max)) limit.max = { ...base.max, ...over.max }

  // What is new gets the defaults that it would get in a spec.
  if (changesKind && limit.window) limit.algorithm ??= 'sliding'
  const counting = base === undefined ? (valueAt(COUNTINGS, [String(limit.counts)]) as Counting | undefined) : undefined
  if (counting) limit.refusal ??= counting.usualRefusal
  if (counting?.isOfNewKeys) limit.remember ??= USUAL_MEMORY
  return limit
}

function entriesAt(document: unknown, path: Path): [string, unknown][] {
  return Object.entries(valueAt(document, path) ?? {}).filter(([name]) => !name.startsWith('x-'))
}

/** A duration in seconds and a size in bytes, as a generated contract has them. Any other value is as it was. */
export function spelledPlainly(key: string, value: unknown): unknown {
  if (typeof value !== 'string') return value
  if (key === 'maxBodyBytes') return bytesOf(value) || value
  if (key !== 'window' && key !== 'remember') return value
  const milliseconds = millisecondsOf(value.replace(/(ms|[smhd])[a-z]*$/, '$1'))
  return milliseconds ? `${milliseconds / 1000}s` : value
}
