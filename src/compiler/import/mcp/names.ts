import { freeName } from '../source.js'

/** What every major client takes. `__proto__` is no key that a JavaScript object can hold. */
const isPortable = (name: string): boolean => /^[A-Za-z_][\w-]{0,63}$/.test(name) && name !== '__proto__'

function portable(name: string): string {
  const plain = name
    .normalize('NFKD')
    .replaceAll(/\p{M}/gu, '')
    .replaceAll(/[^\w-]+/g, '_')
    .replaceAll(/^_+|_+$/g, '')
  return /^[A-Za-z]/.test(plain) ? plain : `tool${plain && '_'}${plain}`
}

/** Our name for each of theirs. A name that is portable stays, so it never gives way to one that had to change. */
export function namesFor(theirs: readonly string[]): Map<string, string> {
  const taken = new Set(theirs.filter(isPortable))
  const entries = theirs.map((name): [string, string] => {
    const ours = isPortable(name) ? name : freeName(portable(name), (one) => taken.has(one))
    taken.add(ours)
    return [name, ours]
  })
  return new Map(entries)
}
