import { isDeepStrictEqual } from 'node:util'
import { ANY_SENTENCE, LIMIT_CODES, LIMIT_PHRASES, SENTENCE_SECTIONS } from '../config/open-sentences.js'
import { spelledPlainly } from '../config/overlay.js'
import { isObject, type JsonObject, type Path, valueAt } from '../json.js'
import { saysExactly } from '../wire/sentences.js'

const USUAL = { enforce: true, rateLimitHeaders: false }

export interface Difference {
  path: Path
  /** Undefined where that side has nothing. */
  from: unknown
  to: unknown
}

/** Where the content of two contracts differs. Key order, `60s` for `1m` and `1024` for `1 KiB` are only spelling. */
export function differencesBetween(from: unknown, to: unknown): Difference[] {
  return [...differences(plainly(from), plainly(to), [])]
}

/** As `differencesBetween`, but for the sentences that an overlay has left for the server to fill in. */
export function differencesFromPublished(written: unknown, inForce: unknown, published: unknown): Difference[] {
  const isOverlaid = !isDeepStrictEqual(written, inForce)
  return differencesBetween(inForce, published).filter(({ path, from, to }) => {
    const [section, code] = path.map(String)
    if (!isOverlaid || path.length !== 2 || ![...SENTENCE_SECTIONS, 'phrases'].includes(section ?? '')) return true
    if (to === undefined) return !Object.hasOwn(section === 'phrases' ? LIMIT_PHRASES : LIMIT_CODES, code ?? '')
    const isOpen = from === ANY_SENTENCE || from !== valueAt(written, path)
    return !(isOpen && typeof from === 'string' && typeof to === 'string' && saysExactly(to, from))
  })
}

function plainly(contract: unknown): unknown {
  if (!isObject(contract)) return contract
  const { http, limits } = contract
  const plain: JsonObject = { phrases: {}, ...contract }
  if (isObject(http)) plain.http = plainFields(http)
  if (isObject(limits)) {
    plain.limits = Object.fromEntries(Object.entries(limits).map(([name, limit]) => [name, plainLimit(limit)]))
  }
  return plain
}

/** Without what only says that the usual holds. */
function plainFields(fields: JsonObject): JsonObject {
  const said = Object.entries(fields).filter(([key, value]) => valueAt(USUAL, [key]) !== value)
  return Object.fromEntries(said.map(([key, value]) => [key, spelledPlainly(key, value)]))
}

function plainLimit(written: unknown): unknown {
  if (!isObject(written)) return written
  const { refusal, ...limit } = plainFields(written)
  if (refusal !== undefined && limit.enforce !== false) limit.refusal = refusal
  const { max, burst } = limit
  const maxOn = (plan: string): unknown => (isObject(max) ? valueAt(max, [plan]) : max)
  if (isObject(max)) {
    limit.max = Object.fromEntries(Object.entries(max).filter(([, most]) => most !== 'unlimited' && most !== null))
  }
  if (isObject(burst)) {
    const matters = ([plan, most]: [string, unknown]): boolean => Number(maxOn(plan)) > 0 && most !== maxOn(plan)
    limit.burst = Object.fromEntries(Object.entries(burst).filter(matters))
  }
  return limit
}

function* differences(from: unknown, to: unknown, path: Path): Generator<Difference> {
  const areMappings = isObject(from) && isObject(to)
  // After an item that one side lacks, every later one would differ.
  const areListsOfMappings =
    Array.isArray(from) && Array.isArray(to) && from.some(isObject) && from.length === to.length
  if (areMappings || areListsOfMappings) {
    for (const key of new Set([...Object.keys(from as object), ...Object.keys(to as object)])) {
      yield* differences(valueAt(from, [key]), valueAt(to, [key]), [...path, key])
    }
  } else if (!isDeepStrictEqual(from, to)) yield { path, from, to }
}
