import { isDeepStrictEqual } from 'node:util'
import { own } from '../json.js'
import type { Change } from './contract.js'

export const change = (breaking: boolean, path: string, message: string): Change => ({ breaking, path, message })

export const lacking = (names: readonly string[] = [], others: readonly string[] = []): string[] =>
  names.filter((name) => !others.includes(name))

export const harmless = (before: unknown, after: unknown, path: string): Change[] =>
  isDeepStrictEqual(before, after) ? [] : [change(false, path, 'changed')]

export function compareEntries<Entry>(
  section: string,
  before: Record<string, Entry> | undefined,
  after: Record<string, Entry> | undefined,
  isMissed: (removed: Entry) => boolean,
  compare: (before: Entry, after: Entry, path: string) => Change[],
): Change[] {
  return Object.keys({ ...before, ...after }).flatMap((name) => {
    const [older, newer, path] = [own(before, name), own(after, name), `${section}.${name}`]
    if (older === undefined) return [change(false, path, 'added')]
    return newer === undefined ? [change(isMissed(older), path, 'removed')] : compare(older, newer, path)
  })
}

export function compareNames(
  path: string,
  before: string[] | undefined,
  after: string[] | undefined,
  lossBreaks: boolean,
): Change[] {
  return [
    ...lacking(before, after).map((name) => change(lossBreaks, path, `${name} removed`)),
    ...lacking(after, before).map((name) => change(false, path, `${name} added`)),
  ]
}

/** A time or a size that agents count on. A contract that leaves it out says nothing of it, so nothing has changed. */
export function compareAllowance<Amount>(
  before: Amount | undefined,
  after: Amount | undefined,
  measure: (amount: Amount) => number,
  path: string,
): Change[] {
  if (before === undefined || after === undefined || measure(before) === measure(after)) return []
  const isLess = measure(after) < measure(before)
  return [change(isLess, path, `${isLess ? 'lowered' : 'raised'} from ${before} to ${after}`)]
}

/** Something that agents may rely on. A contract that leaves it out says nothing of it, as those of earlier releases do. */
export function compareSwitch(before: boolean | undefined, after: boolean | undefined, path: string): Change[] {
  if (before === undefined || after === undefined || before === after) return []
  return [change(before, path, after ? 'turned on' : 'turned off')]
}
