import { isDeepStrictEqual } from 'node:util'
import { isObject, own } from '../json.js'

export interface Update {
  path: string[]
  /** Undefined to remove what is there. */
  value: unknown
  /** The author has changed this too, and differently. */
  isConflict: boolean
}

/** What must change in the author's value to bring in what the source has changed since `base`. */
export function updatesOf(base: unknown, mine: unknown, theirs: unknown, path: string[]): Update[] {
  if (isDeepStrictEqual(base, theirs) || isDeepStrictEqual(mine, theirs)) return []
  if (isObject(mine) && isObject(theirs) && (isObject(base) || base === undefined)) {
    const keys = new Set([...Object.keys(base ?? {}), ...Object.keys(theirs)])
    return [...keys].flatMap((key) => updatesOf(own(base, key), own(mine, key), own(theirs, key), [...path, key]))
  }
  return [{ path, value: theirs, isConflict: !isDeepStrictEqual(base, mine) }]
}
