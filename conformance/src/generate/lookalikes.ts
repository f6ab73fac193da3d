import { randomBytes, randomInt } from 'node:crypto'
import type { Id, Key } from '../config/target.js'
import type { Secrets } from '../secrets.js'

const PLAIN_LETTERS = 'ghjkmnpqrstvwxyz'
const ALPHABETS = ['0123456789', 'abcdef', 'ABCDEF', PLAIN_LETTERS, PLAIN_LETTERS.toUpperCase()]

const pick = (alphabet: string): string => alphabet.charAt(randomInt(alphabet.length))

/** Changes the last characters, each within its own class, so that hex stays hex and a prefix stays. */
export function scrambled(text: string): string {
  const length = Math.min(10, Math.ceil(text.length / 2))
  const tail = [...text.slice(-length)].map((character) => {
    const others = ALPHABETS.find((alphabet) => alphabet.includes(character))?.replace(character, '')
    return others ? pick(others) : character
  })
  const changed = text.slice(0, -length) + tail.join('')
  return changed === text ? `${text}x` : changed
}

/** An id in the shape of a real one, that never existed. Counters go far past any that a test would reach. */
export function absentIdLike(id: Id): Id {
  const farAhead = (count: number): number => count + 700_000_000 + randomInt(1_000_000)
  if (typeof id === 'number') return farAhead(id)
  const [, prefix, digits] = /^(\D*)(\d{1,9})$/.exec(id) ?? []
  if (digits === undefined) return scrambled(id)
  return prefix + (/^0\d/.test(digits) ? '9'.repeat(digits.length) : String(farAhead(Number(digits))))
}

/** It shares most of a real key, so it is masked like one. */
export function unknownKeyLike({ token }: Key, secrets: Secrets): Key {
  const unknown = token.length < 16 ? token + randomBytes(6).toString('hex') : scrambled(token)
  secrets.add(unknown, 'key-unknown')
  return { token: unknown, label: 'unknown' }
}

export function newMarker(): string {
  return `kit${randomBytes(5).toString('hex')}`
}

/** New names that begin as this one does, for ever stricter schemas. A shorter one is likelier to come twice. */
export function newNamesLike(name: string): string[] {
  const endings = [6, 4, 2, 0].map((length) => Array.from({ length }, () => pick(PLAIN_LETTERS)).join(''))
  return [name + newMarker(), ...endings.map((ending) => scrambled(name) + ending)]
}
