import { isDeepStrictEqual } from 'node:util'
import { ANY_SENTENCE, LIMIT_CODES, SENTENCE_SECTIONS } from '../config/open-sentences.js'
import { spelledPlainly } from '../config/overlay.js'
import { isObject, type Path, valueAt, withValue } from '../json.js'
import { saysExactly } from '../wire/sentences.js'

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
    if (!isOverlaid || path.length !== 2 || !SENTENCE_SECTIONS.includes(section ?? '')) return true
    if (to === undefined) return !Object.hasOwn(LIMIT_CODES, code ?? '')
    const isOpen = from === ANY_SENTENCE || from !== valueAt(written, path)
    return !(isOpen && typeof from === 'string' && typeof to === 'string' && saysExactly(to, from))
  })
}

function plainly(contract: unknown): unknown {
  let plain = contract
  const respell = (path: Path): void => {
    const value = valueAt(plain, path)
    if (value !== undefined) plain = withValue(plain, path, spelledPlainly(String(path.at(-1)), value))
  }
  respell(['http', 'maxBodyBytes'])
  // A server may publish anything, and each change copies the limits.
  for (const name of Object.keys(valueAt(contract, ['limits']) ?? {}).slice(0, 200)) {
    respell(['limits', name, 'window'])
    respell(['limits', name, 'remember'])
    const max = valueAt(plain, ['limits', name, 'max'])
    if (!isObject(max)) continue
    const limited = Object.entries(max).filter(([, most]) => most !== 'unlimited' && most !== null)
    plain = withValue(plain, ['limits', name, 'max'], Object.fromEntries(limited))
  }
  return plain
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
